/* Reads LuaJIT's private structures. Its public interface cannot tell where an exit leads, and
 * answers other questions with garbage that the host would have to collect. */
#ifndef JITTOP_LUAJIT_LAYOUT_H
#define JITTOP_LUAJIT_LAYOUT_H

#include <lua.h>

#include "../objects/structures.h"
#include "../tables/place.h"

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
} evidence;

/* These give NULL for a LuaJIT that is laid out otherwise. They follow no unchecked pointer. */
struct global_state *layout_find_global(lua_State *state, size_t heap_bytes);
const struct compiler *layout_find_compiler(const struct global_state *global);

/* Tells whether the newest trace agrees with all of the evidence. */
bool layout_agrees(const struct compiler *compiler, const evidence *expected);

/* Gives the finished trace with this number, or NULL. */
const struct trace *layout_trace(const struct compiler *compiler, unsigned number);

/* Tells whether the root of the newest trace has as many side traces as it may. */
bool layout_root_is_full(const struct compiler *compiler);

/* The functions below need a layout that has agreed. */

trace_summary layout_summary(const struct trace *trace);
const instruction *layout_exit_target(const struct trace *trace, unsigned exit);
instruction layout_bytecode_in(const void *closure, unsigned position);

/* `closure` is what lua_topointer gives for a function. */
struct place layout_place_in(const void *closure, unsigned position);

/* `first_header` is the lowest opcode with which a function begins. */
struct place layout_place_of(const instruction *target, unsigned first_header);

#endif
