/* The source around the lines at which a process has findings or spends most time. */
#ifndef TUI_LISTING_H
#define TUI_LISTING_H

#include "tui/reports/documents/document.h"

void write_listings(const struct document *document, const struct process *process);

#endif
