/* A session, written out in one of the formats. */
#ifndef TUI_REPORT_H
#define TUI_REPORT_H

#include "tui/reports/format.h"
#include "tui/reports/request.h"

void report_write(const struct session *session, enum format format, const struct report *report);

#endif
