/* What a rule asks of a table: which rows it selects, how they grew, and where. */
#ifndef TUI_EVIDENCE_H
#define TUI_EVIDENCE_H

#include "tui/model/process.h"

struct window {
    const struct table *table;
    uint64_t from, to;
    double *growths; /* by row */
    double total;
};

/* Most rules look at the same few windows, so each is summed once for a round of judging. */
struct evidence {
    const struct process *process;
    VECTOR(struct window) windows;
};

/* The growths last until evidence_free. */
struct window evidence_window(struct evidence *evidence, const struct table *table, uint64_t from,
                              uint64_t to);
void evidence_free(struct evidence *evidence);

/* Whether a row exists and the selector picks it. A selector is only ever used on one table. */
bool is_selected(const struct process *process, const struct table *table,
                 struct selector *selector, uint32_t row);

/* The table's labels among those named in a list such as "function file". */
label_set labels_named(const struct table *table, const char *names);

/* Like row_key, but a stack counts only by its innermost own line. */
const uint32_t *group_key(const struct process *process, const struct table *table,
                          const struct row *row, label_set labels, uint32_t key[COLUMN_LIMIT]);

/* Whether two rows have the same such key. */
bool share_group(const struct process *process, const struct table *table, uint32_t a, uint32_t b,
                 label_set labels);

/* The row that best stands for those with a weight: the heaviest at the heaviest place, or if no
 * row has a place the heaviest of all. `part` is that place's fraction of the weight. */
uint32_t heaviest_row(const struct process *process, const struct table *table,
                      const double *weights, double *part);

#endif
