/* Shortens the texts of a column so that those which differ still look different. */
#ifndef TUI_ELLIPSIS_H
#define TUI_ELLIPSIS_H

#include "tui/query/grid.h"

/* The allocated texts of some lines in a fitted column, each short enough. The list ends at NULL.
 */
char **ellipsis_fit(const struct grid *grid, const struct column *column, size_t first, size_t end);

void ellipsis_free(char **texts);

#endif
