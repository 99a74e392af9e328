/* A diff for people: the check's verdict, both sides' time, and what changed. */
#ifndef TUI_DIFF_DOCUMENT_H
#define TUI_DIFF_DOCUMENT_H

#include "tui/reports/diff/check.h"
#include "tui/reports/documents/document.h"

void diff_write_document(struct document *document, const struct comparison *comparison,
                         const struct check *check);

#endif
