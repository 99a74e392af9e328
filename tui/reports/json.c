#include "tui/reports/json.h"

#include "tui/query/fields.h"
#include "tui/query/grouping.h"
#include "tui/query/order.h"
#include "tui/reports/json_code.h"
#include "tui/reports/json_stacks.h"

enum { JSON_FORMAT = 1 };

static void add_note(json_object *notes, const char *table, const char *text)
{
    json_object *note = json_object_in(notes);
    json_put_text(note, "table", table);
    json_put_text(note, "text", text);
}

static json_object *notes_of(const struct process *process)
{
    json_object *notes = must(json_object_new_array());
    for (size_t i = 0; i < process->remarks.notes.count; i++)
        if (process->remarks.notes.items[i].text)
            add_note(notes, process->remarks.notes.items[i].table,
                     process->remarks.notes.items[i].text);
    for (size_t i = 0; i < process->tables.count; i++)
        if (process->tables.items[i]->overflowed)
            add_note(notes, process->tables.items[i]->shape.name, OVERFLOW_NOTE);
    if (process->remarks.distortion)
        add_note(notes, builtin_shapes[TABLE_CPU].name, process->remarks.distortion);
    return notes;
}

static json_object *findings_of(const struct process *process)
{
    json_object *findings = must(json_object_new_array());
    const struct finding *finding;
    for (size_t rank = 0; (finding = findings_ranked(&process->findings, rank)); rank++) {
        const struct rule *rule = &process->findings.rules.items[finding->rule];
        json_object *object = json_object_in(findings);
        json_put_text(object, "id", rule->id);
        json_put_text(object, "message", finding->message);
        json_put_text(object, "advice", finding->advice);
        json_put_text(object, "row", finding->place);
        json_put_flag(object, "active", !finding->ended);
        json_put_place(object, finding->function, (struct place){finding->file, finding->line});
        json_put_real(object, "share", finding->share);
        json_put_grounds(object, process, finding);
        json_put_real(object, finding->is_older ? "began_before" : "began",
                      seconds_of(time_between(process->started, finding->began)));
        if (finding->ended)
            json_put_real(object, "cleared",
                          seconds_of(time_between(process->started, finding->ended)));
    }
    return findings;
}

static bool has_average(const struct table *table)
{
    const struct column_description *column = table->description->columns;
    while (column->field && column->field != FIELD_AVERAGE)
        column++;
    return column->field;
}

/* The table's own columns go in first, so that one of the host's wins over a key of ours. */
static json_object *row_of(const struct report *report, const struct result *result,
                           const struct line *line)
{
    const struct process *process = result->process;
    const struct table *table = result->table;
    const struct row *row = line_row(result, line);
    json_object *object = must(json_object_new_object());
    for (size_t i = 0; i < row->label_count; i++)
        json_put_label(object, &table->shape.labels[i], row_label(process, row, i));
    for (size_t i = 0; i < table->value_count; i++)
        json_put_quantity(object, table->shape.values[i].name,
                          line_quantity(result, line, FIELD_VALUE + (int)i));
    if (has_average(table))
        json_put_quantity(object, "average", line_quantity(result, line, FIELD_AVERAGE));
    if (table_has(table, TRAIT_MIXED)) {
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
    report_query(report, &result, process, query_of_rows(table), SIZE_MAX);
    json_emit(report->out, must(json_object_new_string(table->shape.name)), false);
    fputs(":[", report->out);
    for (size_t i = 0; i < result.lines.count; i++) {
        fputs(i ? "," : "", report->out);
        json_emit(report->out, row_of(report, &result, result_line(&result, i)), false);
    }
    fputc(']', report->out);
    result_free(&result);
}

/* Says for each table that it is complete, a lower bound or late, where there is that to say. */
static json_object *freshness_of(const struct process *process)
{
    json_object *tables = must(json_object_new_object());
    for (size_t i = 0; i < process->tables.count; i++) {
        const struct table *table = process->tables.items[i];
        uint64_t age = table_is_empty(process, table) && !table->is_complete
                           ? 0
                           : table_staleness(process, table);
        if (table_has(table, TRAIT_RAW) || (!table->is_complete && !table->is_lower_bound && !age))
            continue;
        json_object *object = json_object_under(tables, table->shape.name);
        json_put_flag(object, "complete", table->is_complete);
        if (table->is_lower_bound)
            json_put_flag(object, "lower_bound", true);
        if (age)
            json_put_real(object, "age", seconds_of(age));
    }
    return tables;
}

static void write_process(const struct report *report, const struct process *process)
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
        json_put_real(object, "uptime", seconds_of(time_between(process->started, process->time)));
        json_put_real(
            object, "elapsed",
            seconds_of(time_between(table_since(process, process->tables.items[TABLE_PROCESS]),
                                    process->taken)));
    }
    if (process_staleness(process))
        json_put_real(object, "age", seconds_of(process_staleness(process)));
    if (process->remarks.distortion)
        json_put_flag(object, "distorted", true);
    json_object_object_add(object, "notes", notes_of(process));
    json_object_object_add(object, "findings", findings_of(process));
    json_put_hot_spots(object, process);
    if (report->function)
        json_put_listings(object, process, report->function);
    json_object_object_add(object, "freshness", freshness_of(process));
    json_emit(report->out, object, true);

    fputs(",\"tables\":{", report->out);
    for (size_t i = 0, written = 0; i < process->tables.count; i++) {
        const struct table *table = process->tables.items[i];
        if (table_has(table, TRAIT_ESSENTIAL) ||
            (!table_has(table, TRAIT_RAW) && !table_is_empty(process, table))) {
            fputs(written++ ? "," : "", report->out);
            write_table(report, process, table);
        }
    }
    fputc('}', report->out);
    json_write_stacks(report->out, process);
    fputs("}\n", report->out);
}

void json_write(const struct session *session, const struct report *report)
{
    for (size_t i = 0; i < session->processes.count; i++)
        if (session->processes.items[i]->vm)
            write_process(report, session->processes.items[i]);
}
