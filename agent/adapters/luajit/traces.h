/* Follows the trace compiler of one Lua state through its "trace" events. */
#ifndef JITTOP_LUAJIT_TRACES_H
#define JITTOP_LUAJIT_TRACES_H

#include "exits.h"
#include "statistics.h"
#include "stopwatch.h"
#include "vm.h"

/* The trace that is being recorded. */
typedef struct attempt {
    bool active;
    trace_kind kind;
    int function; /* a reference in the registry to where it starts */
    unsigned position;
    instruction bytecode;
    stopwatch stopwatch;
} attempt;

typedef struct traces {
    vm vm;
    statistics statistics;
    exits exits;
    bool counts_exits;
    bool has_idle_note; /* since LuaJIT has no event for being turned off */
    attempt attempt;
    lua_State *main_thread; /* NULL if the module was loaded from a coroutine */
    /* Since the last flush: */
    size_t live_bytes[TRACE_KINDS];
    int highest_number;
    enum { COMPILED, ABORTED, OUT_OF_ROOM } last_outcome;
} traces;

/* `self` starts out zeroed. Raises a Lua error if the state has no trace compiler. */
void traces_open(traces *self, lua_State *lua, bool counts_exits);

/* Handles the event whose arguments are on the stack, and leaves them there. */
void traces_handle(traces *self, lua_State *lua);

/* Counts the state's machine code as freed. */
void traces_free_code(traces *self);

#endif
