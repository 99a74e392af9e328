/* One process that stands for all the ended ones that a session no longer keeps apart, so that a
 * server whose workers come and go takes bounded memory. */
#ifndef TUI_FOLD_H
#define TUI_FOLD_H

#include "tui/model/sums/translation.h"

/* It begins as zeros. */
struct fold {
    struct process *process; /* NULL until the first is added */
    struct row_index rows;
};

/* Adds an ended process for good. With `has_parent`, what it inherited is left out. */
void fold_add(struct fold *fold, const struct process *ended, bool has_parent);

void fold_free(struct fold *fold);

#endif
