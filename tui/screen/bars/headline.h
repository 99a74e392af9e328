/* The two lines that sum a process up. Each takes its line from the area if it has something to
 * say, and returns whether it did. */
#ifndef TUI_HEADLINE_H
#define TUI_HEADLINE_H

#include "tui/query/stacks/profile.h"
#include "tui/screen/widgets/controls.h"

/* How the CPU time divides among the states, as a bar and in words. Where threads wait more than
 * they compute, the kinds of waiting are parts of it too. */
bool headline_draw_split(const struct process *process, const struct activity *activity,
                         struct controls *controls, struct area *area);

/* The totals of the main tables, with their sparklines. */
bool headline_draw_totals(const struct process *process, struct area *area);

#endif
