/* Measures a table against one rule. */
#ifndef TUI_RULE_ENGINE_H
#define TUI_RULE_ENGINE_H

#include "tui/model/rules/breach.h"

struct verdict {
    const struct table *table;
    label_set by;              /* the labels that the rows of a group share */
    struct breach breaches[3]; /* the worst few, worst first */
    size_t count;
};

/* A rule for which it is too early has no breaches. */
struct verdict rule_evaluate(struct evidence *evidence, struct rule *rule);

#endif
