/* What the rules have found in one process, now and before. */
#ifndef TUI_FINDINGS_H
#define TUI_FINDINGS_H

#include "tui/model/parts/rule.h"

/* One episode of one rule on one row or group of rows. While it is active it says how things are
 * now; once it has cleared, how they were at its worst. */
struct finding {
    size_t rule;
    uint32_t table;
    uint32_t row; /* the largest of its group, or NONE for a total */
    char *place;  /* that row in words, or NULL */

    char *message; /* begins with the share, where that is known */
    char *advice;  /* or NULL */
    char *worst_message;
    const char *file, *function; /* texts of the process, or NULL */
    uint64_t line;               /* 0 if it is not known */
    double share;                /* of CPU time; NaN if it is not known */
    double weight;               /* what it ranks by: that, or its waiting over the CPU time */

    double worst, worst_share;
    uint64_t began, ended; /* it is active while `ended` is 0 */
    bool is_older; /* it was there when watching began, so `began` is only when it was seen */
};

struct findings {
    rule_list rules;
    VECTOR(struct finding) episodes; /* in the order of findings_ranked */
    bool is_final;                   /* the process has ended, so no more evidence will come */
};

size_t findings_active_count(const struct findings *findings);

/* The active ones from the costliest, then the others likewise; NULL past the end. */
const struct finding *findings_ranked(const struct findings *findings, size_t rank);

/* Restores that order after a change. */
void findings_sort(struct findings *findings);

/* An allocated message: "64% of CPU: " and the text, or only the text for a share of NaN. */
char *finding_message(double share, const char *text);

/* The message without the share. */
const char *finding_text(const struct finding *finding);

/* Forgets those that have cleared, as when only a later part of a recording is asked for. */
void findings_drop_cleared(struct findings *findings);

void findings_remove(struct findings *findings, size_t index);
void findings_free(struct findings *findings);

#endif
