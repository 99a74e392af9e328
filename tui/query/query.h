/* One table of one process, filtered, grouped and totalled. It is built anew for each use, and
 * only the lines that are looked at get sorted, so a refresh is linear in the table's size. */
#ifndef TUI_QUERY_H
#define TUI_QUERY_H

#include "tui/model/process.h"

/* Fields below FIELD_VALUE are the table's labels. */
enum field {
    FIELD_VALUE = COLUMN_LIMIT,
    FIELD_BYTES, /* the value again, unscaled */
    FIELD_COUNT,
    FIELD_AVERAGE_SIZE,
    FIELD_LIVE,
    FIELD_SHARE,
    FIELD_BAR,
    FIELD_RATE,
    FIELD_AVERAGE_RATE,
    FIELD_SITES,
    FIELD_RECOMPILED,
    FIELD_KIND,
    FIELD_TREND
};

enum { NO_LABEL = -1 };

/* It names things by numbers that stay the same when a recording is played again. */
struct query {
    uint32_t table;
    int group;           /* the label that lines share, or NO_LABEL for a line a row */
    int scope;           /* only rows whose label here... */
    uint32_t scope_text; /* ...is this text */
    const char *filter;
    bool hides_zero;
    int sort;
    bool is_inverted;
};

struct line {
    wide value;
    double growth;
    uint32_t id;  /* the row, or the text that a group shares */
    uint32_t row; /* the first of them; NONE for a function that has only recompilations */
    uint32_t members;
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
    wide total_count, total_live; /* of the code table */
    bool is_count_known;
    wide whole; /* of the table, whatever the query leaves out */

    VECTOR(struct rank) ranks;
    bool keys_can_tie; /* for lines that differ */
    VECTOR(uint32_t) line_of_row;
    VECTOR(uint32_t) line_of_text;

    /* Whether each text passes the filter, which is worth keeping from one build to the next. */
    VECTOR(uint8_t) verdicts;
    char *judged_filter;
    uint64_t judged_stream;
};

/* How a table is best shown, before the user has said anything. */
struct query query_for(const struct table *table);

void query_run(struct result *result, const struct process *process, const struct query *query);
void result_free(struct result *result);

/* NULL for the total and for a group. */
const struct row *line_row(const struct result *result, const struct line *line);
uint32_t line_label_id(const struct result *result, const struct line *line, int label);

/* In its own unit a second, over the last window; for a ratio, that window's. NaN if absent. */
double line_rate(const struct result *result, const struct line *line);

/* Of a field that is a number. */
struct quantity line_quantity(const struct result *result, const struct line *line, int field);

#endif
