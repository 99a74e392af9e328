/* The CPU time that a rule's trouble costs, and the line that it blames. */
#ifndef TUI_COST_H
#define TUI_COST_H

#include "tui/base/tuples.h"
#include "tui/model/rules/evidence.h"

/* Less CPU time than this gives too few samples for a share. */
#define LEAST_CPU_TIME (500.0 * (double)MILLISECOND)

/* A short process never gets there, and a rough share still tells costly trouble from harmless. */
#define LEAST_FINAL_CPU_TIME (80.0 * (double)MILLISECOND)

/* Whether the process's CPU time is sampled, and is what it would be unwatched. */
bool cpu_is_trusted(const struct process *process);

/* One rule's costs, summed by the labels that its rows share with those of jittop.cpu. */
struct costs {
    const struct process *process;
    const struct table *table; /* the rule's */
    struct window window;      /* of jittop.cpu */
    int labels[COLUMN_LIMIT], cpu_labels[COLUMN_LIMIT];
    struct tuples keys;
    VECTOR(double) times; /* by key */
};

void costs_gather(struct costs *costs, struct evidence *evidence, struct rule *rule,
                  const struct table *table, label_set by);

/* The share for the group of this row; NaN while there is too little CPU time to tell. */
double costs_share(const struct costs *costs, const struct row *row);

/* The row of jittop.cpu at the place that the rule blames for that group, or NULL. */
const struct row *costs_blame(const struct costs *costs, struct rule *rule, const struct row *row);

/* The costliest stack of a cause since some time, at the own line that has most of it; or 0. */
uint32_t costliest_stack(struct evidence *evidence, const char *cause, uint64_t from);

void costs_free(struct costs *costs);

#endif
