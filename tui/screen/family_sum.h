/* Several processes shown as one: a master and its workers, or all the VMs of a command. */
#ifndef TUI_FAMILY_SUM_H
#define TUI_FAMILY_SUM_H

#include "tui/model/sums/sum.h"

/* It begins as zeros. */
struct family_sum {
    const struct process *process; /* the sum; NULL while there are fewer than two members */
    process_vector members;
    char **oddities; /* by member: how it differs from the other workers, or NULL */
    struct process_sum sum;
    uint64_t version; /* of the members, when they were last added up */
};

/* Takes over the list of members, and adds them up again if any of them has news. */
void family_sum_update(struct family_sum *family, process_vector members);

/* The position of a process among the members, or SIZE_MAX. */
size_t family_sum_find(const struct family_sum *family, const struct process *process);

/* How large it is, as in "4 workers" or "12 processes". */
struct short_text family_sum_size(const struct family_sum *family);

void family_sum_free(struct family_sum *family);

#endif
