/* The report for people. */
#ifndef TUI_TEXT_REPORT_H
#define TUI_TEXT_REPORT_H

#include "tui/reports/request.h"

void text_write(const struct session *session, const struct report *report);

#endif
