/* What a line of a result has in each field. */
#ifndef TUI_FIELDS_H
#define TUI_FIELDS_H

#include "tui/query/query.h"

/* Returns what a line has in a field that is a number. */
struct quantity line_quantity(const struct result *result, const struct line *line, int field);

/* Returns a line's rate over the last window, or a ratio's value in it. NaN is not known. */
double line_rate(const struct result *result, const struct line *line);

/* The row that best stands for a line: the heaviest at its heaviest place. NULL if it has none. */
const struct row *line_heaviest_row(const struct result *result, const struct line *line);

/* Where to look for a line in the source: the place of that row. */
struct place line_place(const struct result *result, const struct line *line);

/* The most specific help that the host gave for a line; NULL if there is none. */
const char *line_help(const struct result *result, const struct line *line);

#endif
