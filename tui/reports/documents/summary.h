/* What a report says to people: the split of time, the findings, and then the tables. */
#ifndef TUI_SUMMARY_H
#define TUI_SUMMARY_H

#include "tui/reports/documents/document.h"

/* Several processes are summed, unless the report wants all. */
void summary_write(const struct document *document, const struct session *session);

/* One sentence on where the CPU time went, and a timeline if the format has them. */
void summary_write_time(const struct document *document, const struct process *process,
                        const char *lead);

/* Returns how many it wrote. */
size_t summary_write_findings(const struct document *document, const struct process *process,
                              size_t limit);

#endif
