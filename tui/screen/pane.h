/* A table on the screen. */
#ifndef TUI_PANE_H
#define TUI_PANE_H

#include "tui/screen/state.h"

/* The pane that remembers how a table is shown, in the overview or in its own view. */
struct pane *pane_of(struct dashboard *dashboard, uint32_t index, bool in_overview);

/* Applies the dashboard's filter too. */
void pane_build(const struct dashboard *dashboard, struct pane *pane, struct result *result,
                bool hides_zero);

/* How many lines it takes to show all of it. */
int pane_height(const struct result *result, int width);

enum pane_flags { PANE_FOCUSED = 1, PANE_IN_OVERVIEW = 2 };

/* Takes the lines that it uses from the area. */
void pane_draw(struct dashboard *dashboard, struct pane *pane, struct result *result,
               struct area *area, unsigned flags);

/* The most specific help that the host gave for a line. */
const char *line_help(const struct result *result, const struct line *line);

#endif
