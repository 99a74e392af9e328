/* Whatever the decoder has accepted, all that reads the model must cope with. */
#ifndef FUZZ_EXERCISE_H
#define FUZZ_EXERCISE_H

#include "tui/base/program.h"
#include "tui/query/grouping.h"
#include "tui/query/series.h"
#include "tui/reports/diff/comparison.h"
#include "tui/reports/report.h"

#include "tui/model/sample.h"

#include <stdlib.h>
#include <string.h>

static void plot_tables(const struct process *process)
{
    struct result result = {0};
    for (size_t i = 0; i < process->tables.count; i++) {
        struct query query = query_for(process, process->tables.items[i]);
        query_run(&result, process, &query);
        const struct line *lines[] = {&result.total, result.lines.items};
        free(series_of_lines(&result, lines, 1 + (result.lines.count > 0),
                             period_for_sparkline(result.table, 7)));
    }
    result_free(&result);
}

/* Also checks that no control character of the host gets out. */
static void write_report(const struct session *session, enum format format)
{
    char *text = NULL;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));
    report_write(session, format, &(struct report){.out = out, .has_rates = true});
    fclose(out);
    for (size_t i = 0; i < size && format != FORMAT_PPROF; i++)
        if ((unsigned char)text[i] < ' ' && text[i] != '\n')
            abort();
    free(text);
}

/* Frees the session. `choice` picks a format, since all of them would make each run slow. */
static void exercise(struct session *session, size_t choice)
{
    program_begin();
    for (size_t i = 0; i < session->processes.count; i++) {
        plot_tables(session->processes.items[i]);
        (choice & 8 ? process_mark : process_widen_window)(session->processes.items[i]);
    }
    write_report(session, (enum format)(choice % FORMAT_SHELL));
    static const struct session nothing;
    struct comparison comparison = {.sessions = {choice & 16 ? session : &nothing, session}};
    comparison_build(&comparison, NULL);
    comparison_free(&comparison);
    session_free(session);
}

#endif
