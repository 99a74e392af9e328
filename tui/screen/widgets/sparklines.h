/* The recent history of the visible lines of a result, on scales that can be compared. */
#ifndef TUI_SPARKLINES_H
#define TUI_SPARKLINES_H

#include "tui/query/series.h"
#include "tui/screen/widgets/paint.h"

struct sparklines {
    const struct result *result;
    struct period period;
    size_t first, count;          /* positions in the result */
    double *values;               /* [line][step], and then the total's */
    double ceilings[MOST_SERIES]; /* the value that fills a line's height */
};

/* The positions must have been ordered. */
void sparklines_gather(struct sparklines *sparklines, const struct result *result, size_t first,
                       size_t end, size_t steps);

/* The position past the result's last line is its total. */
void sparklines_draw(const struct sparklines *sparklines, struct pen *pen, size_t position);

void sparklines_free(struct sparklines *sparklines);

#endif
