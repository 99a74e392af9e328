/* What a line of a result has in each field. */
#ifndef TUI_FIELDS_H
#define TUI_FIELDS_H

#include "tui/query/query.h"

/* Returns what a line has in a field that is a number. */
struct quantity line_quantity(const struct result *result, const struct line *line, int field);

/* Returns a line's rate over the last window, or a ratio's value in it. NaN is not known. */
double line_rate(const struct result *result, const struct line *line);

/* Where to look for a line in the source: the heaviest place among its rows. */
struct place line_place(const struct result *result, const struct line *line);

/* The most specific help that the host gave for a line; NULL if there is none. */
const char *line_help(const struct result *result, const struct line *line);

#endif
