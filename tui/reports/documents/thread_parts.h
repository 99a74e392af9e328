/* What a document says of a process's threads. Without waits, each of these writes nothing. */
#ifndef TUI_THREAD_PARTS_H
#define TUI_THREAD_PARTS_H

#include "tui/reports/documents/document.h"

/* Each name's time, running and waiting. Returns how many rows it wrote. */
size_t write_threads(const struct document *document, const struct process *process, size_t limit);

/* Where the threads were at the last sample, with their stacks. */
void write_thread_dump(const struct document *document, const struct process *process);

#endif
