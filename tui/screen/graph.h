/* One line's history, with axes, resets and findings. */
#ifndef TUI_GRAPH_H
#define TUI_GRAPH_H

#include "tui/screen/state.h"

enum { GRAPH_LEAST_HEIGHT = 7 };

void graph_draw(const struct dashboard *dashboard, const struct result *result,
                const struct line *line, struct area area);

#endif
