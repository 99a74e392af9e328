/* One rule as it is held against one table: the rows that it judges, and their amounts. */
#ifndef TUI_EVALUATION_H
#define TUI_EVALUATION_H

#include "tui/model/rules/cost.h"

enum { QUARTERS = 4 };

/* What is known about one row, or about the sum of several. */
struct group {
    double growths[QUARTERS];
    double value;
    uint32_t row; /* the first */
};

struct evaluation {
    const struct process *process;
    const struct table *table;
    struct rule *rule;
    uint32_t label; /* the text of the rule's `row`, or 0 */
    label_set by;
    uint64_t from, span;
    size_t parts; /* of the window: its quarters for a rate, else 1 */
    struct window windows[QUARTERS];
    struct evidence *evidence;
    struct costs costs; /* gathered for the first breach that needs them */
};

/* Whether the rule judges sums of rows, and not each row by itself. */
bool evaluation_is_summed(const struct evaluation *run);

bool evaluation_judges(const struct evaluation *run, uint32_t index);
const struct costs *evaluation_costs(struct evaluation *run);

void group_add_row(const struct evaluation *run, size_t index, struct group *group);

/* Gives the value, or the growth in the whole window. */
double group_amount(const struct evaluation *run, const struct group *group);

#endif
