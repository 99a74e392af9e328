/* Two recordings side by side. Rows are matched by the labels that stay the same from run to run,
 * and the processes of one recording add up. */
#ifndef TUI_COMPARISON_H
#define TUI_COMPARISON_H

#include "tui/reports/diff/shift.h"

/* One value of a row, on both sides. */
typedef wide value_pair[SIDES];

struct change {
    const struct process *process; /* with `table` and `row`, where it was last seen */
    const struct table *table;
    const struct row *row;
    label_set labels; /* that it was matched by */
    uint32_t section; /* the same for the rows of tables with one name */
    bool exists[SIDES];
    size_t value_count;
    value_pair *values;
};

/* The total of a table that --fail-over watches. */
struct gate {
    const struct shape *shape;
    bool is_known[SIDES], is_lower_bound[SIDES];
    value_pair totals;
};

/* A rule that raised a finding on one side only. */
struct finding_change {
    const struct process *process;
    const struct finding *finding;
    const char *id, *verb; /* "came" or "went" */
};

struct comparison {
    const struct session *sessions[SIDES];
    VECTOR(struct change) changes; /* by table, then the largest first */
    VECTOR(struct gate) gates;
    VECTOR(struct finding_change) findings;
    struct shift shift;
    struct arena arena;
};

void comparison_build(struct comparison *comparison, const char *filter);
void comparison_free(struct comparison *comparison);

/* Whether only one of them collected code sizes or exits, as with and without --light. */
bool comparison_mixes_modes(const struct comparison *comparison);

/* "grew", "shrank", "came" or "went", for one of the row's values. */
const char *change_verb(const struct change *change, size_t value);

/* The first of the row's values that differs. */
size_t change_first_value(const struct change *change);

/* How much `after` is above `before`: 0.05 for 5%, infinite from zero. */
double relative_change(const value_pair values);

/* Whether the total has surely grown by more than that. */
bool gate_is_exceeded(const struct gate *gate, double percent);

/* Whether one side's total is exact, and the other's is a lower bound that leaves the answer open.
 */
bool gate_is_in_doubt(const struct gate *gate, double percent);

/* The first finding in the session of the rule with this id, or NULL. */
const struct finding *session_finding(const struct session *session, const char *id);

#endif
