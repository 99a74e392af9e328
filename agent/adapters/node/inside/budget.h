/* Keeps what counting costs the program within a share of its CPU time. */
#ifndef NODE_BUDGET_H
#define NODE_BUDGET_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* A zeroed struct is a full budget. Any thread may use it. */
struct budget {
    atomic_uint_fast64_t paid_until; /* the process's CPU time that makes up for what was spent */
    atomic_uint_fast64_t unsettled;  /* nanoseconds that were spent since the clock was read */
    atomic_bool is_exhausted;
};

/* Returns false once the budget is exhausted. */
bool budget_spend(struct budget *budget, uint64_t nanoseconds);

/* Returns false while an exhausted budget has not filled up again. */
bool budget_recover(struct budget *budget);

#endif
