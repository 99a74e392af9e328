/* The findings of a sum of processes. Limits are for one process, so rules are not judged again:
 * the members' findings of one rule at one place become one. */
#ifndef TUI_SUM_FINDINGS_H
#define TUI_SUM_FINDINGS_H

#include "tui/base/tuples.h"
#include "tui/model/process.h"

/* Maps the numbers of a member's tables and rows to the sum's. A table without rows has NULL. */
struct translation {
    const uint32_t *tables;
    uint32_t *const *rows;
};

struct finding_sums {
    struct process *sum;
    struct tuples keys; /* their numbers are those of the sum's episodes */
    VECTOR(struct finding_weight) weights;
    double cpu_time; /* of all current members, lately */
};

struct finding_sums finding_sums_begin(struct process *sum);

/* The findings of a member that is not current count as cleared. */
void finding_sums_add(struct finding_sums *sums, const struct process *member,
                      struct translation translation, bool is_current);

void finding_sums_finish(struct finding_sums *sums);

#endif
