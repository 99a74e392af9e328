/* The rows in which the time of stacks is kept. It knows nothing of how much time a sample is
 * worth. Its memory is bounded: when it is full, cold rows lose detail, and no time is lost. */
#ifndef PROBE_PROFILE_H
#define PROBE_PROFILE_H

#include "agent/probe/profile/tree.h"

struct profile {
    struct stack_tree tree;   /* Its budget also pays for the rows that have a stack. */
    struct budget flat;       /* for the rows of "jittop.cpu" */
    struct address_map cells; /* by the hash of their labels */
};

struct profile profile_open(void);
void profile_close(struct profile *profile);

/* Where the CPU time of a sample goes. The cells never move. */
struct cpu_cells {
    uint64_t *flat, *stack;
    uint64_t *instruction; /* or NULL */
    uint32_t stack_number;
};

/* `thread` is the name of a thread or of its pool. It and the id of the cause may be NULL. */
struct cpu_cells profile_cpu_cells(struct profile *profile, const struct stack *stack,
                                   const char *thread, const char *cause);

/* These are for time that has no sample, and so no stack. */
struct cpu_cells profile_state_cells(struct profile *profile, enum cpu_state state,
                                     const char *thread);

void profile_add_time(struct cpu_cells cells, uint64_t nanoseconds);

/* The labels of a row of any table in profile_shapes, by that table's own indexes. A label of a
 * stack takes a number from stack_tree_number, and the others take a text. */
struct profile_row {
    const char *texts[COLUMN_LIMIT];
    uint32_t numbers[COLUMN_LIMIT];
};

/* Gives the cell of one of the row's values. A row that is new and cold in a full profile loses its
 * symbol and holder, and then its thread. */
uint64_t *profile_cell(struct profile *profile, enum profile_table table, size_t value,
                       struct profile_row row);

/* Says whether any detail has been given up for want of room. */
bool profile_has_folded(const struct profile *profile);

#endif
