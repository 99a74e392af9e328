/* What a document says from a process's stacks. Without stacks, each of these writes nothing. */
#ifndef TUI_STACK_PARTS_H
#define TUI_STACK_PARTS_H

#include "tui/reports/documents/document.h"

/* Returns how many rows it wrote. */
size_t write_hot_spots(const struct document *document, const struct process *process,
                       size_t limit);

/* CPU time with callees, by function, package, class and file. */
void write_breakdowns(const struct document *document, const struct process *process, size_t limit);

/* Only a page has these. */
void write_flames(const struct document *document, const struct process *process);

#endif
