/* Rules, and what they have found. A rule is data; judging it needs only a table's history. */
#ifndef TUI_FINDINGS_H
#define TUI_FINDINGS_H

#include "proto/protocol.h"
#include "tui/base/memory.h"

struct process;

struct rule {
    char *id, *table, *row, *message, *advice;
    enum measure measure;
    double limit, min_denominator;
    uint64_t window, warm_up;
    bool is_below, is_total;
};

/* One episode of one rule on one row. */
struct finding {
    size_t rule;
    uint32_t table, row; /* the row is NONE for a total */
    char *place;         /* the row in words, or NULL */
    char *message;       /* with the latest quantity; once it has cleared, with the worst */
    char *worst_message;
    double worst;
    uint64_t began, ended; /* it is active while `ended` is 0 */
};

struct findings {
    VECTOR(struct rule) rules;
    VECTOR(struct finding) episodes; /* oldest first */
};

/* Starts with the rules that hold for any VM. */
void findings_init(struct findings *findings);

/* Takes over the rule's strings. It replaces a rule of the same id. False past the limit. */
bool findings_add_rule(struct findings *findings, struct rule rule);

/* Judges every rule as of the process's last sample. */
void findings_update(struct process *process);

size_t findings_active_count(const struct findings *findings);

/* The active ones in the order they began, then the others from the latest; NULL past the end. */
const struct finding *findings_ranked(const struct findings *findings, size_t rank);

void findings_free(struct findings *findings);

#endif
