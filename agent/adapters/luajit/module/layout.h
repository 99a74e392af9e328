/* Reads LuaJIT's private structures. Its public interface cannot tell where an exit leads, and
 * answers other questions with garbage that the host would have to collect. */
#ifndef JITTOP_LUAJIT_LAYOUT_H
#define JITTOP_LUAJIT_LAYOUT_H

#include <lua.h>

#include "../place.h"
#include "../structures.h"

typedef struct trace_summary {
    size_t bytes;
    unsigned exit_count;
    bool falls_back; /* it ends by handing over to the interpreter */
} trace_summary;

/* What the public interface says about the trace that was just finished. */
typedef struct evidence {
    trace_summary summary;
    uintptr_t machine_code;
    unsigned instructions, constants, link;
    unsigned last_snapshot_slots, last_snapshot_entries;
    const void *function; /* the closure in which the trace starts */
    struct place start;
    instruction start_bytecode;
    size_t heap_bytes;
} evidence;

typedef struct layout {
    const struct global_state *global;
    const struct trace *newest;
} layout;

/* Finds the structures, and succeeds only if they agree with all of the evidence. */
bool layout_find(layout *found, const lua_State *state, const evidence *expected);

/* Gives the compiler of any state, also one without a trace, or NULL. It needs no layout. */
const struct compiler *layout_find_compiler(const lua_State *state, size_t heap_bytes);

/* Tells whether the root of the newest trace has as many side traces as it may. */
bool layout_root_is_full(const struct compiler *compiler);

/* The functions below need a layout that was found. */

/* These two describe the newest trace, during its "stop" event. */
trace_summary layout_summary(const layout *known);
const instruction *layout_exit_target(const layout *known, unsigned exit);

/* The test by which LuaJIT itself puts an exit down to the garbage collector. */
bool layout_collector_is_waiting(const layout *known);

/* `closure` is what lua_topointer gives for a function. */
struct place layout_place_in(const void *closure, unsigned position);

/* `first_header` is the lowest opcode with which a function begins. */
struct place layout_place_of(const instruction *target, unsigned first_header);

#endif
