/* What a result's lines did over time, ready to plot. */
#ifndef TUI_SERIES_H
#define TUI_SERIES_H

#include "tui/query/query.h"

/* It ends at the table's last sample. */
struct period {
    uint64_t length;
    size_t steps;
};

/* Up to the last minute: as much as has been watched, and room for a few samples at least. */
struct period period_for_sparkline(const struct table *table, size_t steps);

/* Whether a line is plotted as its value. Counters and code are plotted as their rate. */
bool line_is_level(const struct result *result, const struct line *line);

/* Gives an allocated [line][step], NaN for the time before it was watched. The result's total may
 * be among the lines, of which there are at most MOST_SERIES. */
double *series_of_lines(const struct result *result, const struct line *const *lines, size_t count,
                        struct period period);

/* The rate of a whole table, without a result. */
double *series_of_table(const struct table *table, struct period period);

/* The rates of some sets of rows, as series_of_lines gives them. history.h explains the list. */
double *series_of_rows(const struct table *table, const uint8_t *series_of_row, size_t count,
                       struct period period);

double series_peak(const double *values, size_t count);

#endif
