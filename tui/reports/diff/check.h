/* diff --check: whether the second side is worse than the first, beyond noise. docs/reports.md
 * states the limits. */
#ifndef TUI_CHECK_H
#define TUI_CHECK_H

#include "tui/query/stacks/grounds.h"
#include "tui/reports/diff/comparison.h"

struct regression {
    const char *kind; /* "cpu", "compiled" or "finding" */
    char *message;
    const char *advice, *function; /* either may be NULL */
    struct place place;
    const struct process *process; /* that they are of; NULL if nothing was sampled */
    struct grounds grounds;
};

struct check {
    VECTOR(const struct session *) runs[SIDES]; /* the caller fills in one or more on each side */
    VECTOR(struct regression) regressions;
    VECTOR(char *) remarks; /* what was compared, and what could not be */
    char *refusal;          /* why the sides cannot be judged at all, or NULL */
};

void check_run(struct check *check);

/* The run of a side whose CPU time is the median. */
const struct session *check_typical_run(const struct check *check, enum side side);

void check_free(struct check *check);

#endif
