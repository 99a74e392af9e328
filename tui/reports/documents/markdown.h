/* A document for a pull request, in GitHub's Markdown. */
#ifndef TUI_MARKDOWN_FORMAT_H
#define TUI_MARKDOWN_FORMAT_H

#include "tui/reports/documents/document.h"

extern const struct document_format markdown_format;

#endif
