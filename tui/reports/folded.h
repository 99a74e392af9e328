/* CPU time as lines of "root;...;leaf NANOSECONDS", which flame graph tools read. */
#ifndef TUI_FOLDED_H
#define TUI_FOLDED_H

#include "tui/reports/request.h"

/* Adds up all processes. A filter keeps the stacks in which a function, file or package has it. */
void folded_write(const struct session *session, const struct report *report);

#endif
