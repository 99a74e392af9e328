/* Measures a table against one rule. */
#ifndef TUI_RULE_ENGINE_H
#define TUI_RULE_ENGINE_H

#include "tui/model/process.h"

struct breach {
    uint32_t row; /* NONE for the total */
    struct quantity quantity;
    uint64_t span;   /* over which the quantity was observed */
    double severity; /* higher is worse */
};

/* The worst few rows, worst first. A rule for which it is too early has none. */
struct verdict {
    struct breach breaches[3];
    size_t count;
};

struct verdict rule_evaluate(const struct process *process, const struct table *table,
                             const struct rule *rule);

#endif
