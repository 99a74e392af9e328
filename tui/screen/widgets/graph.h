/* One line's history, with axes, resets and findings. */
#ifndef TUI_GRAPH_H
#define TUI_GRAPH_H

#include "tui/query/query.h"
#include "tui/screen/widgets/paint.h"

enum { GRAPH_LEAST_HEIGHT = 7 };

/* `window` picks one of a few spans of time, and may be any number. */
void graph_draw(const struct result *result, const struct line *line, size_t window,
                struct area area);

#endif
