/* The findings of a sum of processes. Limits are for one process, so rules are not judged again:
 * the members' findings of one rule at one place become one. */
#ifndef TUI_SUM_FINDINGS_H
#define TUI_SUM_FINDINGS_H

#include "tui/model/sums/family.h"
#include "tui/model/sums/translation.h"

struct finding_sums {
    struct process *sum;
    struct family_size size;
    struct tuples keys; /* their numbers are those of the sum's episodes */
    VECTOR(struct finding_weight) weights;
    double cpu_time; /* of all current members, lately */
};

struct finding_sums finding_sums_begin(struct process *sum, struct family_size size);

/* The findings of a member that is not current count as cleared. */
void finding_sums_add(struct finding_sums *sums, struct translation *translation, bool is_current);

void finding_sums_finish(struct finding_sums *sums);

#endif
