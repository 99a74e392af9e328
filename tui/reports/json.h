/* The report for programs: one line a process. docs/reports.md lists the keys. */
#ifndef TUI_JSON_H
#define TUI_JSON_H

#include "tui/reports/request.h"

void json_write(const struct session *session, const struct report *report);

#endif
