/* A flame graph as boxes that need no script to be seen. */
#ifndef TUI_HTML_FLAME_H
#define TUI_HTML_FLAME_H

#include "tui/reports/documents/document.h"

void html_write_flame(const struct document *document, const struct drawing *drawing);

#endif
