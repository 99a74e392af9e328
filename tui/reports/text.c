#include "tui/reports/text.h"

#include "tui/base/print.h"
#include "tui/query/columns.h"
#include "tui/query/grouping.h"
#include "tui/query/process_list.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_LINES = 100, MOST_KEYS = 30, MOST_SITES = 20, FEW_ROWS = 40 };

static void write_heading(const struct report *report, const struct process *process)
{
    static const char *const states[] = {[STATE_LIVE] = "up",
                                         [STATE_DETACHED] = "up",
                                         [STATE_ENDED] = "ended after",
                                         [STATE_LOST] = "last seen after"};
    FILE *out = report->out;
    const struct table *usage = process->tables.items[TABLE_PROCESS];
    print_line(out, "Process %" PRIu64 " (%s), %s, %s %s", process->pid, process_name(process).text,
               process->vm, states[process->state],
               format_duration(time_between(process->started, process->time)).text);
    if (process->sample_count == 0) {
        print_line(out, "Incomplete: %s before its first sample.",
                   process->is_cut ? "the recording ends" : "it was killed or replaced");
        return;
    }
    if (process->reset_time)
        print_line(out, "Totals, and AVG RATE, since the VM reset its counters %s earlier.",
                   format_duration(time_between(process->reset_time, process->time)).text);
    else
        print_line(out, "Totals since it started; AVG RATE is a lifetime average.");
    if (report->has_rates)
        print_line(out, "RATE, GROWTH and NOW are current: over the %s watched.",
                   format_duration(usage->span).text);
    if (process->is_cut)
        print_line(out, "Incomplete: the recording ends before the process did.");
    else if (!process_is_complete(process) && process->was_replaced)
        print_line(out, "Incomplete: it went on as another program, by exec, after this sample.");
    else if (!process_is_complete(process))
        print_line(
            out,
            "Incomplete: it ended without a last sample, so these values are from the one before.");
    if (process_staleness(process))
        print_line(out, "The VM's values are %s old: it has been idle or blocked since.",
                   format_duration(process_staleness(process)).text);
    if (process_note(process, NULL))
        print_paragraph(out, "", process_note(process, NULL));
}

static void write_findings(FILE *out, const struct process *process)
{
    const struct finding *finding;
    for (size_t rank = 0; (finding = findings_ranked(&process->findings, rank)); rank++) {
        const struct rule *rule = &process->findings.rules.items[finding->rule];
        fputs(rank == 0 ? "\nFINDINGS\n" : "", out);
        print_line(out, "! %s", finding->message);
        print_line(out, "  [%s] began at %s, %s%s", rule->id,
                   format_clock(time_between(process->started, finding->began)).text,
                   finding->ended ? "cleared at " : "still active",
                   finding->ended
                       ? format_clock(time_between(process->started, finding->ended)).text
                       : "");
        const struct finding *next = findings_ranked(&process->findings, rank + 1);
        if (finding->advice && (!next || next->rule != finding->rule))
            print_paragraph(out, "  ", finding->advice);
    }
}

static void write_result(const struct report *report, const struct process *process,
                         struct query query, size_t limit)
{
    struct result result = {0};
    struct result_grid view = {0};
    /* Empty profiles say something; hundreds of idle counters do not. */
    query.hides_zero = !table_has(process->tables.items[query.table], TRAIT_LISTS_ZEROS) &&
                       process->tables.items[query.table]->row_count > FEW_ROWS;
    report_query(report, &result, process, query, limit);
    if (result.lines.count > 0) {
        columns_choose(&view, &result, WITH_DETAILS | (report->has_rates ? WITH_RATES : 0));
        fputc('\n', report->out);
        grid_print(&view.grid, limit, output_is_ascii(), report->out);
    }
    result_free(&result);
}

static void write_table(const struct report *report, const struct process *process,
                        const struct table *table)
{
    const char *note = process_note(process, table->shape.name);
    struct query query = query_of_rows(table);
    for (query_next_grouping(&query, process); query.group; query_next_grouping(&query, process))
        write_result(report, process, query, MOST_SITES);
    if (!table_has(table, TRAIT_SHOWN_BESIDE))
        write_result(report, process, query,
                     table->label_count > 1               ? MOST_SITES
                     : table_has(table, TRAIT_HOSTS_UNIT) ? MOST_KEYS
                                                          : MOST_LINES);
    if (note) {
        char *text = xasprintf("%s: %s", table->shape.name, note);
        fputs(table_is_empty(process, table) ? "\n" : "", report->out);
        print_paragraph(report->out, "", text);
        replace(&text, NULL);
    }
    if (table->overflowed)
        print_line(report->out, "%s: " OVERFLOW_NOTE, table->shape.name);
}

static void write_summary(const struct report *report, const struct session *session)
{
    struct process_list process_list = {0};
    process_list_build(&process_list, session, NULL, false);
    grid_print(&process_list.grid, MOST_LINES, output_is_ascii(), report->out);
    for (size_t i = 0; i < process_list.members.count; i++) {
        const struct process *process = process_list.members.items[i].process;
        for (size_t rank = 0; rank < process->findings.episodes.count; rank++)
            print_line(report->out, "! %" PRIu64 ": %s", process->pid,
                       findings_ranked(&process->findings, rank)->message);
    }
    fputs("\n\n", report->out);
    free(process_list.members.items);
}

void text_write(const struct session *session, const struct report *report)
{
    if (session->processes.count > 1)
        write_summary(report, session);
    for (size_t i = 0, written = 0; i < session->processes.count; i++) {
        const struct process *process = session->processes.items[i];
        if (!process->vm)
            continue;
        fputs(written++ ? "\n\n" : "", report->out);
        write_heading(report, process);
        write_findings(report->out, process);
        const struct table **tables = process_tables_in_order(process);
        for (const struct table **table = tables; *table; table++)
            write_table(report, process, *table);
        free(tables);
    }
}
