/* Reads LuaJIT's private structures. Its public interface cannot tell where an exit leads, and
 * answers other questions with garbage that the host would have to collect. */
#ifndef JITTOP_LUAJIT_LAYOUT_H
#define JITTOP_LUAJIT_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <lua.h>

typedef uint32_t instruction;

static inline unsigned opcode_of(instruction bytecode)
{
    return bytecode & 0xff;
}

/* A position in a Lua function. The text lives as long as the function. */
typedef struct place {
    const char *chunk; /* "@file", "=name" or the source itself; NULL outside Lua code */
    int first_line;    /* 0 in a main chunk, -1 in one of LuaJIT's built-in functions */
    int line;          /* 0 in stripped bytecode */
    unsigned position; /* the index of the bytecode */
} place;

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
    place start;
    instruction start_bytecode;
    size_t heap_bytes;
} evidence;

typedef struct layout {
    const struct global_state *global;
    const struct trace *newest;
} layout;

/* Finds the structures, and succeeds only if they agree with all of the evidence.
 * The functions below need a layout that was found. */
bool layout_find(layout *found, const lua_State *state, const evidence *expected);

/* These two describe the newest trace, during its "stop" event. */
trace_summary layout_summary(const layout *known);
const instruction *layout_exit_target(const layout *known, unsigned exit);

/* The test by which LuaJIT itself puts an exit down to the garbage collector. */
bool layout_collector_is_waiting(const layout *known);

/* `closure` is what lua_topointer gives for a function. */
place layout_place_in(const void *closure, unsigned position);

/* `first_header` is the lowest opcode with which a function begins. */
place layout_place_of(const instruction *target, unsigned first_header);

#endif
