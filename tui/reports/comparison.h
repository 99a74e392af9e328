/* Two recordings side by side. Rows are matched by the labels that stay the same from run to run,
 * and the processes of one recording add up. */
#ifndef TUI_COMPARISON_H
#define TUI_COMPARISON_H

#include "tui/model/session.h"

enum side { BEFORE, AFTER, SIDES };

struct change {
    const struct process *process; /* with `table` and `row`, where it was first seen */
    const struct table *table;
    const struct row *row;
    uint32_t section; /* the same for the rows of tables with one name, in the order shown */
    bool exists[SIDES];
    wide values[SIDES];
};

/* The total of a table that --fail-over watches. */
struct gate {
    enum builtin table;
    bool is_known[SIDES];
    wide totals[SIDES];
};

struct comparison {
    const struct session *sessions[SIDES];
    VECTOR(struct change) changes; /* by section, then the largest first */
    struct gate gates[2];
};

void comparison_build(struct comparison *comparison, const char *filter);

/* Whether only one of them collected code sizes or exits, as with and without --light. */
bool comparison_mixes_modes(const struct comparison *comparison);

bool label_is_stable(const struct table *table, size_t label);

/* "grew", "shrank", "came" or "went". */
const char *change_verb(const struct change *change);

/* How much `after` is above `before`: 0.05 for 5%, infinite from zero. */
double relative_change(const wide values[SIDES]);

bool gate_is_exceeded(const struct gate *gate, double percent);

/* The first finding in the session of the rule with this id, or NULL. */
const struct finding *session_finding(const struct session *session, const char *id);

#endif
