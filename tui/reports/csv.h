/* The report for spreadsheets: one record a row, with the same fields for every table. */
#ifndef TUI_CSV_H
#define TUI_CSV_H

#include "tui/reports/request.h"

void csv_write(const struct session *session, const struct report *report);

#endif
