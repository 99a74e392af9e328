/* A document as one page that makes no request, and needs no script. */
#ifndef TUI_HTML_FORMAT_H
#define TUI_HTML_FORMAT_H

#include "tui/reports/documents/document.h"

extern const struct document_format html_format;

#endif
