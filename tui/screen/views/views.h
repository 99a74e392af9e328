/* Opens each kind of view. The result is allocated. */
#ifndef TUI_VIEWS_H
#define TUI_VIEWS_H

#include "tui/screen/views/view.h"
#include "tui/screen/widgets/pane.h"

struct view *overview_open(void);

/* One table, by its index. */
struct view *table_open(uint32_t table);

/* What Enter opens on a pane's selected line: a group's rows, or a row. NULL if there is none. */
struct view *table_drill(const struct pane *pane, const struct scene *scene);

/* Each table that has no tab of its own, one at a time. */
struct view *other_tables_open(void);

/* One row, with all its labels and its history. */
struct view *detail_open(uint32_t table, uint32_t row);

struct view *findings_open(void);
struct view *processes_open(void);
struct view *output_open(void);
struct view *help_open(void);

#endif
