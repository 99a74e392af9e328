/* Which columns a result has, and what stands in them. */
#ifndef TUI_COLUMNS_H
#define TUI_COLUMNS_H

#include "tui/query/grid.h"
#include "tui/query/query.h"

struct result_grid {
    struct grid grid;
    const struct result *result;
    bool is_exact;
    int total_field; /* where the word "Total" stands */
};

enum column_choice {
    WITH_RATES = 1,   /* over the last window */
    WITH_DETAILS = 2, /* what an overview leaves out */
};

void columns_choose(struct result_grid *view, const struct result *result, unsigned choice);

/* Whether a name is in a list such as " size avgrate ", whatever its case and separators. */
bool name_is_among(const char *name, const char *names);

/* For --sort. A name that this table has no column for leaves the query as it is. */
bool column_name_is_known(const char *name);
void query_sort_by_name(struct query *query, const struct table *table, const char *name);

#endif
