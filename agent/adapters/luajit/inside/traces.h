/* Follows the trace compiler of one Lua state through its "trace" events. */
#ifndef JITTOP_LUAJIT_TRACES_H
#define JITTOP_LUAJIT_TRACES_H

#include "../tables/tables.h"
#include "exits.h"
#include "statistics.h"
#include "vm.h"

/* The trace that is being recorded. */
typedef struct attempt {
    bool active;
    enum trace_kind kind;
    unsigned exit; /* from which a side trace starts: its parent in the high half */
    int function;  /* a reference in the registry to where it starts */
    unsigned position;
    instruction bytecode; /* at which a root trace starts */
    uint64_t started;
    uint64_t cpu, cpu_read_at; /* the thread's CPU time, and when that was */
} attempt;

typedef struct traces {
    vm vm;
    statistics statistics;
    exits exits;
    bool counts_exits;
    bool has_earlier_traces;
    attempt attempt;
    struct failed_exit *failed_exits; /* the latest aborts of side traces, or NULL */
    enum flush_cause next_flush;      /* An abort for lack of room announces a flush. */
    size_t live_bytes[TRACE_KINDS];   /* since the last flush */
} traces;

/* `self` starts out zeroed. Raises a Lua error if the state has no trace compiler. */
void traces_open(traces *self, lua_State *lua, bool counts_exits);

/* Handles the event whose arguments are on the stack, and leaves them there. */
void traces_handle(traces *self, lua_State *lua);

/* Call it before the first event after some were missed. */
void traces_catch_up(traces *self);

/* Unless it `ends_process`, it counts the state's machine code as freed. */
void traces_close(traces *self, bool ends_process);

#endif
