/* The source that a page's links lead to, with links back. */
#ifndef TUI_HTML_SOURCE_H
#define TUI_HTML_SOURCE_H

#include "tui/reports/documents/document.h"

void html_write_source(const struct document *document);

#endif
