/* The report for people. */
#include "tui/reports/report.h"

#include "tui/base/print.h"
#include "tui/query/columns.h"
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
        if (rule->advice && (!next || next->rule != finding->rule))
            print_paragraph(out, "  ", rule->advice);
    }
}

static void write_result(const struct report *report, const struct process *process,
                         struct query query, size_t limit)
{
    struct result result = {0};
    struct result_grid view = {0};
    /* Empty profiles say something; hundreds of idle counters do not. */
    query.hides_zero =
        query.table != TABLE_CODE && process->tables.items[query.table]->row_count > FEW_ROWS;
    report_result(report, &result, process, query, limit);
    if (result.lines.count > 0) {
        columns_choose(&view, &result, WITH_DETAILS | (report->has_rates ? WITH_RATES : 0));
        fputc('\n', report->out);
        grid_print(&view.grid, limit, output_is_ascii(), report->out);
    }
    result_free(&result);
}

static void write_exits(const struct report *report, const struct process *process)
{
    const struct table *table = process->tables.items[TABLE_EXITS];
    struct query query = query_for(table);
    if (table->is_label_used[EXIT_OPCODE] || table->overflowed)
        write_result(report, process, query, MOST_LINES);
    query.group = EXIT_REASON;
    if (table->is_label_used[EXIT_REASON])
        write_result(report, process, query, MOST_SITES);
    query.group = EXIT_FUNCTION;
    if (table->is_label_used[EXIT_FUNCTION] ||
        !table_is_empty(process, process->tables.items[TABLE_RECOMPILATIONS]))
        write_result(report, process, query, MOST_SITES);
    query.group = NO_LABEL;
    for (size_t label = EXIT_ORIGIN; label < table->label_count; label++) {
        if (table->is_label_used[label]) {
            write_result(report, process, query, MOST_SITES);
            break;
        }
    }
}

static void write_table(const struct report *report, const struct process *process,
                        const struct table *table)
{
    const char *note = process_note(process, table->name);
    if (table->index == TABLE_EXITS)
        write_exits(report, process);
    else if (table->index != TABLE_RECOMPILATIONS)
        write_result(report, process, query_for(table),
                     table->index < BUILTINS ? MOST_LINES : MOST_KEYS);
    if (note) {
        char *text = xasprintf("%s: %s", table->name, note);
        fputs(table_is_empty(process, table) ? "\n" : "", report->out);
        print_paragraph(report->out, "", text);
        replace(&text, NULL);
    }
    if (table->overflowed)
        print_line(report->out, "%s: " OVERFLOW_NOTE, table->name);
}

void text_write_summary(const struct report *report, const struct session *session)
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

void text_write_process(const struct report *report, const struct process *process)
{
    static const enum builtin first[] = {TABLE_CODE,    TABLE_EXITS,  TABLE_RECOMPILATIONS,
                                         TABLE_OPCODES, TABLE_TIMERS, TABLE_COUNTERS};
    write_heading(report, process);
    write_findings(report->out, process);
    for (size_t i = 0; i < COUNT_OF(first); i++)
        write_table(report, process, process->tables.items[first[i]]);
    for (size_t i = BUILTINS; i < process->tables.count; i++)
        write_table(report, process, process->tables.items[i]);
    write_table(report, process, process->tables.items[TABLE_OVERFLOW]);
    write_table(report, process, process->tables.items[TABLE_PROCESS]);
}
