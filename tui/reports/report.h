/* A session, written out in one of the formats. */
#ifndef TUI_REPORT_H
#define TUI_REPORT_H

#include "tui/base/program.h"
#include "tui/model/session.h"
#include "tui/query/query.h"
#include "tui/reports/format.h"

struct report {
    FILE *out;
    const char *sort, *filter;
    bool has_rates; /* the last window is the time that was watched */
};

void report_write(const struct session *session, enum format format, const struct report *report);

/* For the formats: builds a result as the user asked, and sorts its first `limit` lines. */
void report_result(const struct report *report, struct result *result,
                   const struct process *process, struct query query, size_t limit);

/* What the viewer itself has to say about a table that overflowed. */
#define OVERFLOW_NOTE                                                                              \
    "Past the limit of 1,000,000 rows, or out of memory: new rows count as (overflow)."

void text_write_summary(const struct report *report, const struct session *session);
void text_write_process(const struct report *report, const struct process *process);
void json_write_process(const struct report *report, const struct process *process);
void csv_write_header(const struct report *report);
void csv_write_process(const struct report *report, const struct process *process);
void prometheus_write(const struct session *session, FILE *out);

#endif
