/* A diff for programs, as one JSON object. docs/reports.md lists the keys. */
#ifndef TUI_DIFF_JSON_H
#define TUI_DIFF_JSON_H

#include "tui/reports/diff/check.h"

#include <stdio.h>

void diff_write_json(const struct comparison *comparison, const struct check *check, FILE *out);

#endif
