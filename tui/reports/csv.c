#include "tui/reports/csv.h"

#include "tui/query/fields.h"
#include "tui/query/grouping.h"
#include "tui/query/order.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Every report has these after "pid", "vm" and "table". The session's other columns follow. */
static const char *const fixed_columns[] = {
    "name",    "opcode",     "reason", "origin", "function", "tier",  "bytecode", "id",
    "address", "watchpoint", "kind",   "unit",   "value",    "count", "average",  "live",
    "rate",    "file",       "line",   "action", "state",    "symbol"};

/* These have a meaning of their own, so a column of the host's that is called so is renamed. */
static const char reserved_names[] = "pid|vm|table|name|kind|unit|value|average|rate|lower_bound";

enum { NAME = 0, KIND = 10, UNIT, VALUE, COUNT, AVERAGE, LIVE, RATE };

/* A CSV column holds a field of the table, or one of these. */
enum { NO_FIELD = -1, FIELD_UNIT = -2, FIELD_LOWER_BOUND = -3 };

/* A spreadsheet runs what begins like a formula, quoted or not, unless an apostrophe leads. */
static void write_text(FILE *out, const char *text)
{
    fputc(',', out);
    if (!text)
        return;
    char *printable = text_printable(text, false);
    char first = printable[strspn(printable, " ")];
    fputs(first && strchr("=+-@", first) ? "\"'" : "\"", out);
    for (const char *at = printable; *at; at++) {
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    fputc('"', out);
    free(printable);
}

static void write_real(FILE *out, double value)
{
    if (isfinite(value))
        fprintf(out, ",%.15g", value);
    else
        fputc(',', out);
}

static void write_quantity(FILE *out, struct quantity quantity)
{
    if (quantity.form == QUANTITY_WHOLE)
        fprintf(out, ",%s", format_digits(quantity.whole).text);
    else
        write_real(out, quantity.form == QUANTITY_ABSENT ? NAN : quantity.real);
}

/* The number of the CSV column of this name, which is added if it is new. */
static size_t column_named(struct texts *columns, const char *name, const char *prefix)
{
    char *text = xasprintf(
        "%s%s", matches_any(reserved_names, strlen(reserved_names), name) ? prefix : "", name);
    size_t column = texts_intern(columns, text) - 1;
    free(text);
    return column;
}

typedef VECTOR(int) field_list;

static void assign(field_list *fields, size_t column, int field)
{
    while (fields->count <= column)
        PUSH(*fields) = NO_FIELD;
    fields->items[column] = field;
}

/* Gives the field that each CSV column holds for a table. Its first value is "value", and its first
 * label is "name" unless it has a column of its own. Where there are several, each has one. */
static field_list lay_out(struct texts *columns, const struct table *table)
{
    field_list fields = {0};
    const struct shape *shape = &table->shape;
    bool is_own = table_has(table, TRAIT_OWN_COLUMNS);
    bool is_simple = table->label_count == 1 && !is_own;
    for (int i = 0; i < (int)table->label_count && !is_simple; i++)
        assign(&fields,
               column_named(columns, shape->labels[i].name,
                            i == 0 && strcmp(shape->labels[0].name, "name") == 0 ? "" : "label_"),
               i);
    for (int i = !is_own; i < (int)table->value_count; i++)
        assign(&fields, column_named(columns, shape->values[i].name, "value_"), FIELD_VALUE + i);
    if (is_simple || is_own)
        assign(&fields, NAME, 0);
    if (table->is_lower_bound)
        assign(&fields, texts_intern(columns, "lower_bound") - 1, FIELD_LOWER_BOUND);
    assign(&fields, KIND, FIELD_KIND);
    assign(&fields, UNIT, FIELD_UNIT);
    assign(&fields, VALUE, FIELD_VALUE);
    assign(&fields, RATE, FIELD_RATE);
    for (const struct column_description *column = table->description->columns; column->field;
         column++)
        if (column->field == FIELD_AVERAGE)
            assign(&fields, AVERAGE, FIELD_AVERAGE);
    return fields;
}

static void write_field(const struct report *report, const struct result *result,
                        const struct line *line, int field)
{
    const struct row *row = line_row(result, line);
    if (field == FIELD_KIND || field == FIELD_UNIT)
        fprintf(report->out, ",%s",
                field == FIELD_KIND ? kind_names[row->kind]
                                    : unit_names[row_unit(result->process, result->table, row)]);
    else if (field == FIELD_LOWER_BOUND)
        fputs(",true", report->out);
    else if (field == FIELD_RATE)
        write_real(report->out, report->has_rates ? line_rate(result, line) : NAN);
    else if (field < FIELD_VALUE)
        write_text(report->out, row_label(result->process, row, (size_t)field));
    else
        write_quantity(report->out, line_quantity(result, line, field));
}

static void write_table(const struct report *report, struct texts *columns,
                        const struct process *process, const struct table *table)
{
    struct result result = {0};
    field_list fields = lay_out(columns, table);
    report_query(report, &result, process, query_of_rows(table), SIZE_MAX);
    for (size_t line = 0; line < result.lines.count; line++) {
        fprintf(report->out, "%" PRIu64, process->pid);
        write_text(report->out, process->vm);
        write_text(report->out, table->shape.name);
        for (size_t i = 0; i < columns->by_id.count; i++)
            write_field(report, &result, result_line(&result, line),
                        i < fields.count ? fields.items[i] : NO_FIELD);
        fputc('\n', report->out);
    }
    free(fields.items);
    result_free(&result);
}

static void write_header(const struct report *report, const struct texts *columns)
{
    fputs("pid,vm,table", report->out);
    for (size_t i = 0; i < columns->by_id.count; i++) {
        if (i < COUNT_OF(fixed_columns))
            fprintf(report->out, ",%s", fixed_columns[i]);
        else
            write_text(report->out, columns->by_id.items[i]);
    }
    fputc('\n', report->out);
}

/* The first pass only collects the columns, so that the header can name them all. */
void csv_write(const struct session *session, const struct report *report)
{
    struct texts columns = {0};
    for (size_t i = 0; i < COUNT_OF(fixed_columns); i++)
        texts_intern(&columns, fixed_columns[i]);
    for (int pass = 0; pass < 2; pass++) {
        if (pass == 1)
            write_header(report, &columns);
        for (size_t i = 0; i < session->processes.count; i++) {
            const struct process *process = session->processes.items[i];
            for (size_t j = 0; process->vm && j < process->tables.count; j++) {
                const struct table *table = process->tables.items[j];
                if (table_has(table, TRAIT_RAW) || table_is_empty(process, table))
                    continue;
                if (pass == 0)
                    free(lay_out(&columns, table).items);
                else
                    write_table(report, &columns, process, table);
            }
        }
    }
    texts_free(&columns);
}
