/* What the user has asked of a report, and what every format needs to answer. */
#ifndef TUI_REQUEST_H
#define TUI_REQUEST_H

#include "tui/model/session.h"
#include "tui/query/query.h"

#include <stdio.h>

/* The lines of a source file, each without its newline. */
struct source_text {
    char **lines;
    size_t count;
    bool is_newer; /* than the process, so its lines may have moved */
};

/* Reads source for the formats that quote it. The text stays valid until the next call. */
struct source_reader {
    const struct source_text *(*read)(void *data, const struct process *process, const char *file);
    void *data;
};

struct report {
    FILE *out;
    const char *sort, *filter;
    bool has_rates; /* the last window is the time that was watched */
    bool wants_all; /* every process and table, where a format would otherwise sum and choose */
    struct source_reader source; /* without one nothing is quoted */
};

/* Runs a query as the user asked, and sorts its first `limit` lines. */
void report_query(const struct report *report, struct result *result, const struct process *process,
                  struct query query, size_t limit);

#endif
