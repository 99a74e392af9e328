/* Turns the trace and exit numbers of a "texit" event into a row. Numbers are reused, so rows are
 * keyed by source position, and an exit finds its row when it is first taken. */
#ifndef JITTOP_LUAJIT_EXITS_H
#define JITTOP_LUAJIT_EXITS_H

#include "recent_rows.h"
#include "vm.h"

typedef struct exits {
    struct trace_exits *traces; /* by trace number */
    size_t trace_capacity;
    uint64_t *unresolved;
    recent_rows rows; /* It outlasts a flush. */
} exits;

/* Notes where the exits of the newest trace lead. `start` is the bytecode that it replaced. */
void exits_add_trace(exits *self, const vm *machine, unsigned trace, instruction start);

/* No "stop" event may have been missed since that trace was added. */
void exits_count(exits *self, const vm *machine, unsigned trace, unsigned exit);

/* From here on the exits of all traces known so far count as unresolved. */
void exits_forget(exits *self);

#endif
