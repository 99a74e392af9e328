/* The part of a cell that one process of a session has to answer for. */
#ifndef TUI_OWN_PART_H
#define TUI_OWN_PART_H

#include "tui/model/process.h"

/* The value without what was counted before watching began, if `is_watched_only`, and without what
 * came from the parent at a fork, if `has_parent`, since that is the parent's to count. */
wide cell_own_part(const struct process *process, const struct cell *cell, bool has_parent,
                   bool is_watched_only);

/* The part of a counter that the viewer's own reset has taken out of that. */
wide cell_part_before_mark(const struct process *process, const struct cell *cell, bool has_parent);

#endif
