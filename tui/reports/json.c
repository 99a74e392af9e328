/* The report for programs: one line a process. docs/reports.md lists the keys. */
#include "tui/reports/report.h"

#include "tui/query/order.h"
#include "tui/reports/json_parts.h"

enum { JSON_FORMAT = 1 };

static json_object *new_object_in(json_object *array)
{
    json_object *object = must(json_object_new_object());
    json_object_array_add(array, object);
    return object;
}

static void add_note(json_object *notes, const char *table, const char *text)
{
    json_object *note = new_object_in(notes);
    json_put_text(note, "table", table);
    json_put_text(note, "text", text);
}

static json_object *notes_of(const struct process *process)
{
    json_object *notes = must(json_object_new_array());
    for (size_t i = 0; i < process->notes.count; i++)
        if (process->notes.items[i].text)
            add_note(notes, process->notes.items[i].table, process->notes.items[i].text);
    for (size_t i = 0; i < process->tables.count; i++)
        if (process->tables.items[i]->overflowed)
            add_note(notes, process->tables.items[i]->name, OVERFLOW_NOTE);
    return notes;
}

static json_object *findings_of(const struct process *process)
{
    json_object *findings = must(json_object_new_array());
    const struct finding *finding;
    for (size_t rank = 0; (finding = findings_ranked(&process->findings, rank)); rank++) {
        const struct rule *rule = &process->findings.rules.items[finding->rule];
        json_object *object = new_object_in(findings);
        json_put_text(object, "id", rule->id);
        json_put_text(object, "message", finding->message);
        json_put_text(object, "advice", rule->advice);
        json_put_text(object, "row", finding->place);
        json_put_flag(object, "active", !finding->ended);
        json_put_real(object, "began", seconds_of(time_between(process->started, finding->began)));
        if (finding->ended)
            json_put_real(object, "cleared",
                          seconds_of(time_between(process->started, finding->ended)));
    }
    return findings;
}

static json_object *row_of(const struct report *report, const struct result *result,
                           const struct line *line)
{
    const struct process *process = result->process;
    const struct table *table = result->table;
    const struct row *row = line_row(result, line);
    json_object *object = must(json_object_new_object());
    for (size_t i = 0; i < row->label_count; i++)
        json_put_label(object, &table->labels[i], row_label(process, row, i));
    if (row->kind == KIND_RATIO)
        json_put_real(object, "value", ratio_overall(process, row));
    for (size_t i = 0; i < row->width; i++)
        if (row_cell(process, table, row, i))
            json_put_whole(object, table->values[i].name,
                           cell_shown(row_cell(process, table, row, i)));
    if (table->index == TABLE_CODE) {
        json_put_quantity(object, "live", line_quantity(result, line, FIELD_LIVE));
        json_put_quantity(object, "average", line_quantity(result, line, FIELD_AVERAGE_SIZE));
    }
    if (table->index == TABLE_COUNTERS) {
        json_put_text(object, "kind", kind_names[row->kind]);
        json_put_text(object, "unit", unit_names[row_unit(process, table, row)]);
    }
    json_put_text(object, "within", texts_get(&process->texts, row->within));
    if (row->is_overflow)
        json_put_flag(object, "overflow", true);
    if (report->has_rates)
        json_put_real(object, "rate", line_rate(result, line));
    return object;
}

static void write_table(const struct report *report, const struct process *process,
                        const struct table *table)
{
    struct result result = {0};
    struct query query = query_for(table);
    query.group = NO_LABEL;
    report_result(report, &result, process, query, SIZE_MAX);
    json_emit(report->out, must(json_object_new_string(table->name)), false);
    fputs(":[", report->out);
    for (size_t i = 0; i < result.lines.count; i++) {
        fputs(i ? "," : "", report->out);
        json_emit(report->out, row_of(report, &result, result_line(&result, i)), false);
    }
    fputc(']', report->out);
    result_free(&result);
}

void json_write_process(const struct report *report, const struct process *process)
{
    json_object *object = must(json_object_new_object());
    json_put_whole(object, "format", JSON_FORMAT);
    json_put_whole(object, "pid", process->pid);
    if (process->parent)
        json_put_whole(object, "parent", process->parent);
    json_put_text(object, "vm", process->vm);
    json_put_text(object, "command", process->command);
    json_put_flag(object, "complete", process_is_complete(process));
    json_put_text(object, "error", process->error);
    if (process->sample_count > 0) {
        json_put_real(object, "uptime", seconds_of(process->time - process->started));
        json_put_real(
            object, "elapsed",
            seconds_of(time_between(table_since(process, process->tables.items[TABLE_COUNTERS]),
                                    process->taken)));
    }
    if (process_staleness(process))
        json_put_real(object, "age", seconds_of(process_staleness(process)));
    json_object_object_add(object, "notes", notes_of(process));
    json_object_object_add(object, "findings", findings_of(process));
    json_emit(report->out, object, true);

    fputs(",\"tables\":{", report->out);
    for (size_t i = 0; i < process->tables.count; i++) {
        if (i <= TABLE_OPCODES || !table_is_empty(process, process->tables.items[i])) {
            fputs(i ? "," : "", report->out);
            write_table(report, process, process->tables.items[i]);
        }
    }
    fputs("}}\n", report->out);
}
