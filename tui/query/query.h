/* One table of one process, filtered, grouped and totalled. A result is built anew for each use,
 * and only the lines that are looked at get sorted, so a refresh is linear in the table's size. */
#ifndef TUI_QUERY_H
#define TUI_QUERY_H

#include "tui/base/tuples.h"
#include "tui/model/names.h"

/* It names things by numbers that stay the same when a recording is played again. */
struct query {
    uint32_t table;
    label_set group;                    /* what the rows of a line share; 0: a line for each row */
    label_set scope;                    /* only the rows that have, in these labels... */
    uint32_t scope_texts[COLUMN_LIMIT]; /* ...these texts */
    const char *filter;
    bool hides_zero;
    int sort; /* a field */
    bool is_inverted;
};

struct line {
    wide value;
    double growth;
    uint32_t id;  /* stays the same from one result to the next */
    uint32_t row; /* the first of its rows; NONE if only the companion table has it */
    uint32_t members;
};

/* What a group or the total has beyond the first value. */
struct line_sums {
    double portion, companion;
};

struct value_sum {
    wide value;
    bool is_missing; /* in one of its rows */
};

struct rank {
    uint64_t key;
    uint32_t line;
};

struct result {
    const struct process *process;
    const struct table *table;
    struct query query;

    VECTOR(struct line) lines;
    struct line total;
    wide whole; /* of the table, whatever the query leaves out */
    VECTOR(uint32_t) line_of_row;

    /* The total's come first, and then those of each line if lines are groups. */
    VECTOR(struct line_sums) sums;
    VECTOR(struct value_sum) values; /* for each, all of the table's values but the first */
    bool has_companion;

    VECTOR(struct rank) ranks;
    bool keys_can_tie; /* for lines that differ */

    /* Whether each text passes the filter, which is worth keeping from one result to the next. */
    VECTOR(uint8_t) verdicts;
    char *judged_filter;
    uint64_t judged_stream;
};

/* It leaves the lines unordered; see order.h. */
void query_run(struct result *result, const struct process *process, const struct query *query);
void result_free(struct result *result);

/* Finds a line by its id, or gives NULL. */
const struct line *result_find(const struct result *result, uint32_t id);

/* Returns the row that a line is, or NULL for the total and for a group. */
const struct row *line_row(const struct result *result, const struct line *line);

/* The text that all rows of a line have in a label, by the grouping or the scope; else 0. */
uint32_t line_label_id(const struct result *result, const struct line *line, int label);

/* Returns the sums of a group or the total, or NULL for a line that is one row. */
const struct line_sums *line_sums(const struct result *result, const struct line *line);

/* One of the table's values, by its position. */
struct value_sum line_value(const struct result *result, const struct line *line, size_t value);

#endif
