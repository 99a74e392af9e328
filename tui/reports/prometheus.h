/* Prometheus's text format. A host's names go into labels, so metric names are all ours.
 * Values ignore resets, and series are chosen by age, so that counters never fall. */
#ifndef TUI_PROMETHEUS_H
#define TUI_PROMETHEUS_H

#include "tui/reports/request.h"

void prometheus_write(const struct session *session, const struct report *report);

#endif
