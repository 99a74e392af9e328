/* What the user has asked of a report, and what every format needs to answer. */
#ifndef TUI_REQUEST_H
#define TUI_REQUEST_H

#include "tui/model/sessions/session.h"
#include "tui/query/query.h"

#include <stdio.h>

struct source_line {
    char text[TEXT_ROOM];
    bool is_newer;        /* its file is newer than the process, so the lines may have moved */
    const char *encoding; /* of its file, if that is why it could not be read; else NULL */
};

/* Reads source for the formats that quote it. `read` returns false if there is no such line. */
struct source_reader {
    bool (*read)(void *data, const struct process *process, struct place place,
                 struct source_line *line);
    void *data;
};

struct report {
    FILE *out;
    const char *sort, *filter;
    const char *function; /* whose code is to be listed, or NULL */
    bool has_rates;       /* the last window is the time that was watched */
    bool wants_all; /* every process and table, where a format would otherwise sum and choose */
    struct source_reader source; /* without one nothing is quoted */
};

/* Runs a query as the user asked, and sorts its first `limit` lines. */
void report_query(const struct report *report, struct result *result, const struct process *process,
                  struct query query, size_t limit);

bool report_read_source(const struct report *report, const struct process *process,
                        struct place place, struct source_line *line);

#endif
