/* Measures a table against one rule. */
#ifndef TUI_RULE_ENGINE_H
#define TUI_RULE_ENGINE_H

#include "tui/model/names.h"
#include "tui/model/rules/evidence.h"

/* A row, or a group of rows, that has reached a rule's limit. */
struct breach {
    uint32_t row; /* the one that stands for the group */
    struct quantity quantity;
    uint64_t span;   /* over which the quantity was observed */
    double severity; /* higher is worse */
    double share;    /* of CPU time; NaN if it is not known */
    double waiting;  /* for a rule on waiting time, that time over the CPU time; otherwise NaN */
    double amount;   /* the growth in that span, or the value */
    uint64_t began;
    struct place place;
    const char *function;
    uint32_t library; /* unless 0: the trouble lies below this stack, which that place calls */
    bool is_older;    /* it began before the process was watched */
};

struct verdict {
    const struct table *table;
    label_set by;              /* the labels that the rows of a group share */
    struct breach breaches[3]; /* the worst few, worst first */
    size_t count;
};

/* A rule for which it is too early has no breaches. */
struct verdict rule_evaluate(struct evidence *evidence, struct rule *rule);

#endif
