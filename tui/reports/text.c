/* The report for people. */
#include "tui/reports/report.h"

#include "tui/base/prose.h"
#include "tui/query/columns.h"
#include "tui/query/roster.h"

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
    prose_line(out, "Process %" PRIu64 " (%s), %s, %s %s", process->pid, process_name(process).text,
               process->vm, states[process->state],
               span_words(time_between(process->started, process->time)).text);
    if (process->sample_count == 0) {
        prose_line(out, "Incomplete: %s before its first sample.",
                   process->is_cut ? "the recording ends" : "it was killed or replaced");
        return;
    }
    if (process->reset_time)
        prose_line(out, "Totals, and AVG RATE, since the VM reset its counters %s earlier.",
                   span_words(time_between(process->reset_time, process->time)).text);
    else
        prose_line(out, "Totals since it started; AVG RATE is a lifetime average.");
    if (report->has_rates)
        prose_line(out, "RATE, GROWTH and NOW are current: over the %s watched.",
                   span_words(usage->span).text);
    if (process->is_cut)
        prose_line(out, "Incomplete: the recording ends before the process did.");
    else if (!process_is_complete(process) && process->was_replaced)
        prose_line(out, "Incomplete: it went on as another program, by exec, after this sample.");
    else if (!process_is_complete(process))
        prose_line(
            out,
            "Incomplete: it ended without a last sample, so these values are from the one before.");
    if (process_staleness(process))
        prose_line(out, "The VM's values are %s old: it has been idle or blocked since.",
                   span_words(process_staleness(process)).text);
    if (process_note(process, NULL))
        prose_paragraph(out, "", process_note(process, NULL));
}

static void write_findings(FILE *out, const struct process *process)
{
    const struct finding *finding;
    for (size_t rank = 0; (finding = findings_ranked(&process->findings, rank)); rank++) {
        const struct rule *rule = &process->findings.rules.items[finding->rule];
        fputs(rank == 0 ? "\nFINDINGS\n" : "", out);
        prose_line(out, "! %s", finding->message);
        prose_line(out, "  [%s] began at %s, %s%s", rule->id,
                   clock_words(time_between(process->started, finding->began)).text,
                   finding->ended ? "cleared at " : "still active",
                   finding->ended ? clock_words(time_between(process->started, finding->ended)).text
                                  : "");
        const struct finding *next = findings_ranked(&process->findings, rank + 1);
        if (rule->advice && (!next || next->rule != finding->rule))
            prose_paragraph(out, "  ", rule->advice);
    }
}

static void write_sheet(const struct report *report, const struct process *process,
                        struct query query, size_t limit)
{
    struct sheet sheet = {0};
    struct sheet_grid view = {0};
    /* Empty profiles say something; hundreds of idle counters do not. */
    query.hides_zero =
        query.table != TABLE_CODE && process->tables.items[query.table]->row_count > FEW_ROWS;
    report_sheet(report, &sheet, process, query, limit);
    if (sheet.lines.count > 0) {
        columns_choose(&view, &sheet, WITH_DETAILS | (report->has_rates ? WITH_RATES : 0));
        fputc('\n', report->out);
        grid_print(&view.grid, limit, output_is_ascii(), report->out);
    }
    sheet_free(&sheet);
}

static void write_exits(const struct report *report, const struct process *process)
{
    const struct table *table = process->tables.items[TABLE_EXITS];
    struct query query = query_for(table);
    if (table->is_label_used[EXIT_OPCODE] || table->overflowed)
        write_sheet(report, process, query, MOST_LINES);
    query.group = EXIT_REASON;
    if (table->is_label_used[EXIT_REASON])
        write_sheet(report, process, query, MOST_SITES);
    query.group = EXIT_FUNCTION;
    if (table->is_label_used[EXIT_FUNCTION] ||
        !table_is_empty(process, process->tables.items[TABLE_RECOMPILATIONS]))
        write_sheet(report, process, query, MOST_SITES);
    query.group = NO_LABEL;
    for (size_t label = EXIT_ORIGIN; label < table->label_count; label++) {
        if (table->is_label_used[label]) {
            write_sheet(report, process, query, MOST_SITES);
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
        write_sheet(report, process, query_for(table),
                    table->index < BUILTINS ? MOST_LINES : MOST_KEYS);
    if (note) {
        char *text = printed("%s: %s", table->name, note);
        fputs(table_is_empty(process, table) ? "\n" : "", report->out);
        prose_paragraph(report->out, "", text);
        replace(&text, NULL);
    }
    if (table->overflowed)
        prose_line(report->out, "%s: " OVERFLOW_NOTE, table->name);
}

void text_write_summary(const struct report *report, const struct session *session)
{
    struct roster roster = {0};
    roster_build(&roster, session, NULL, false);
    grid_print(&roster.grid, MOST_LINES, output_is_ascii(), report->out);
    for (size_t i = 0; i < roster.members.count; i++) {
        const struct process *process = roster.members.items[i].process;
        for (size_t rank = 0; rank < process->findings.episodes.count; rank++)
            prose_line(report->out, "! %" PRIu64 ": %s", process->pid,
                       findings_ranked(&process->findings, rank)->message);
    }
    fputs("\n\n", report->out);
    free(roster.members.items);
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
