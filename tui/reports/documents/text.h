/* A document for a terminal or a log. */
#ifndef TUI_TEXT_FORMAT_H
#define TUI_TEXT_FORMAT_H

#include "tui/reports/documents/document.h"

extern const struct document_format text_format;

#endif
