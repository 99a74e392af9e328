/* What a report says to people: the answer, the split of time, and then the tables. */
#ifndef TUI_SUMMARY_H
#define TUI_SUMMARY_H

#include "tui/reports/documents/document.h"

/* Several processes are summed, unless the report wants all. */
void summary_write(struct document *document, const struct session *session);

/* Where the CPU time and the waiting went, and a timeline if the format has them. */
void summary_write_time(const struct document *document, const struct process *process,
                        const char *lead);

#endif
