/* Several processes as one, which every screen and format can show like any other. */
#ifndef TUI_SUM_H
#define TUI_SUM_H

#include "tui/model/sums/family.h"
#include "tui/model/sums/translation.h"

/* It begins as zeros. Its tables and rows keep their numbers from one update to the next. */
struct process_sum {
    struct process *process;
    struct row_index rows;
    VECTOR(struct translation) translations; /* by member, as of the last update */
};

/* Adds the members up as they are now, under the pid and command of the first. What a member
 * inherited from another counts once. One that has ended adds its counts but no rate, and its
 * levels only if all have ended. The sum's `stream` is the first member's with the top bit set. */
const struct process *process_sum_update(struct process_sum *sum, const process_vector *members);

void process_sum_free(struct process_sum *sum);

#endif
