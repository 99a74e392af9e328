/* Measures a table against one rule. */
#ifndef TUI_JUDGE_H
#define TUI_JUDGE_H

#include "tui/model/process.h"

struct breach {
    uint32_t row; /* NONE for the total */
    struct figure figure;
    uint64_t span;   /* over which the figure was observed */
    double severity; /* higher is worse */
};

/* The worst few rows, worst first. A rule for which it is too early has none. */
struct verdict {
    struct breach breaches[3];
    size_t count;
};

struct verdict judge(const struct process *process, const struct table *table,
                     const struct rule *rule);

#endif
