/* What --sort may name: any heading or column of a table, and some plain words for them. */
#ifndef TUI_SORT_NAMES_H
#define TUI_SORT_NAMES_H

#include "tui/query/query.h"

/* Whether a name is in a list such as " size avgrate ", whatever its case and separators. */
bool name_is_among(const char *name, const char *names);

/* Whether a table of the process has such a column. With NULL it asks of the built-in tables. */
bool sort_name_is_known(const struct process *process, const char *name);

/* A name that this table has no column for, or NULL, leaves the query as it is. */
void query_sort_by_name(struct query *query, const struct process *process, const char *name);

#endif
