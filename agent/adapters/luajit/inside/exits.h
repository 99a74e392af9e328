/* Turns the trace and exit numbers of a "texit" event into a row. Numbers are reused, so rows are
 * keyed by source position, and an exit finds its row when it is first taken. */
#ifndef JITTOP_LUAJIT_EXITS_H
#define JITTOP_LUAJIT_EXITS_H

#include "vm.h"

typedef struct exits {
    struct exit **traces; /* by trace number: NULL, or a list by exit number */
    size_t trace_capacity;
    bool misses_traces; /* Numbers may be reused unseen, so all exits count as unresolved. */
    uint64_t *unresolved;
} exits;

/* Call it when this number has gone to a new trace. */
void exits_forget_trace(exits *self, unsigned trace);

/* Forgets all traces. `self` stays usable. */
void exits_forget(exits *self);

void exits_count(exits *self, vm *machine, unsigned trace, unsigned exit);

#endif
