/* Says where trouble lies and when it began, once a rule has found it. */
#ifndef TUI_BREACH_H
#define TUI_BREACH_H

#include "tui/model/names.h"
#include "tui/model/rules/evaluation.h"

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

/* Chooses the row that stands for the group, and fills in the fields from `began` on. */
void breach_locate(struct evaluation *run, struct breach *breach);

#endif
