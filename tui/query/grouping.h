/* Which way to group a table: at first, by the user's next choice, and within a group. */
#ifndef TUI_GROUPING_H
#define TUI_GROUPING_H

#include "tui/query/query.h"

/* How a table is best shown, before the user has said anything. */
struct query query_for(const struct process *process, const struct table *table);

/* The same with a line for each row. */
struct query query_of_rows(const struct table *table);

/* Goes on to the next grouping whose labels the table uses, and after the last to its rows. */
void query_next_grouping(struct query *query, const struct process *process);

/* The query that opens a group: the next step of the table's drill path, within that group. */
struct query query_drill(const struct result *result, const struct line *line);

/* Narrows a query to the rows that have this text in a label. */
void query_restrict(struct query *query, const struct process *process, int label,
                    const char *text);

#endif
