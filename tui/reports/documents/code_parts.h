/* Compiled code in a document, with its source, its bytecode and its exits. */
#ifndef TUI_CODE_PARTS_H
#define TUI_CODE_PARTS_H

#include "tui/reports/documents/document.h"

/* All that is known of the functions that --function names. */
void write_wished_code(const struct document *document, const struct process *process);

/* The hot parts of the hottest code, for a page. */
void write_hottest_code(const struct document *document, const struct process *process);

#endif
