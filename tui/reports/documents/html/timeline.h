/* The split of a process's CPU time as a bar, and over time as a chart with its findings, stalls
 * and hot spots. */
#ifndef TUI_HTML_TIMELINE_H
#define TUI_HTML_TIMELINE_H

#include "tui/reports/documents/document.h"

void html_write_timeline(const struct document *document, const struct process *process);

#endif
