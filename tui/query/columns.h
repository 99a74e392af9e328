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

/* `choice` is made of column_choice. A file and its line share one column, that of the file. */
void columns_choose(struct result_grid *view, const struct result *result, unsigned choice);

/* What a column of numbers is called, in lower case. */
const char *column_heading(const struct process *process, const struct table *table,
                           const struct column_description *column, int field);

/* The last field that a described column stands for. */
static inline int column_last_field(const struct table *table,
                                    const struct column_description *column)
{
    return column->field + (column->heading ? 0 : (int)table->value_count - 1);
}

/* Puts a table's name before its first heading, if its headings are only its labels. */
void columns_name_table(struct grid *grid, const struct table *table);

#endif
