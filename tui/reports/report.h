/* A session, or the difference between two, written out in one of the formats. */
#ifndef TUI_REPORT_H
#define TUI_REPORT_H

#include "tui/reports/diff/check.h"
#include "tui/reports/format.h"
#include "tui/reports/request.h"

bool format_is_for_people(enum format format);

/* Whether it holds nothing but stacks, of all processes together. */
bool format_needs_samples(enum format format);

void report_write(const struct session *session, enum format format, const struct report *report);

/* `check` is NULL unless one was asked for. */
void report_write_diff(const struct comparison *comparison, const struct check *check,
                       enum format format, const struct report *report);

#endif
