/* A process's tables in a document: the top of a few, or all of them. */
#ifndef TUI_TABLE_PARTS_H
#define TUI_TABLE_PARTS_H

#include "tui/reports/documents/document.h"

/* The headline tables, and as many others as fit in about this many lines. It names the rest. */
void write_chosen_tables(const struct document *document, const struct process *process, int lines);

/* Every table, in each of its groupings. */
void write_all_tables(const struct document *document, const struct process *process);

#endif
