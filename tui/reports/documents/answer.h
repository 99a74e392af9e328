/* What a document leads with: the findings, or without one the top hot spot. */
#ifndef TUI_ANSWER_H
#define TUI_ANSWER_H

#include "tui/reports/documents/document.h"

/* Returns how many callouts it wrote. */
size_t write_answer(const struct document *document, const struct process *process,
                    size_t most_findings);

#endif
