/* Keeps the cost of JavaScriptCore's log low. An exit logs only once for each site, and the log is
 * turned off for good if it takes too much time or memory all the same. */
#ifndef JITTOP_JAVASCRIPTCORE_COST_H
#define JITTOP_JAVASCRIPTCORE_COST_H

#include "library.h"

#include <stdint.h>

struct budget {
    bool is_unlimited;
    uintptr_t code_option, exits_option; /* where the VM keeps logJIT and printEachOSRExit */
    _Atomic uint64_t nanoseconds, allowance, rows;
    _Atomic unsigned overdrafts; /* the charges since it was spent */
};

/* Turns the two options on. Returns false and leaves them alone if the budget has a limit and they
 * could not be turned off again. */
bool budget_open(struct budget *budget, const struct library *library, bool is_unlimited);

/* Any thread may call these three. */
void budget_charge(struct budget *budget, uint64_t nanoseconds, uint64_t rows);
void budget_spend(struct budget *budget);
bool budget_is_spent(const struct budget *budget);

/* A forked child's CPU time begins at zero, and so must its costs. */
void budget_restart(struct budget *budget);

/* Replaces the call with which an exit's stub logs by code that adds 1 to two counters. Only the
 * thread that is in that call may do this. Returns false if the stub has no such call. */
bool stub_count_in_place(uintptr_t stub, uint64_t *const counters[2]);

#endif
