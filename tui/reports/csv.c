/* The report for spreadsheets: one record a row, with the same fields for every table. */
#include "tui/reports/report.h"

#include "tui/query/order.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A spreadsheet runs what begins like a formula, quoted or not, unless an apostrophe comes first.
 */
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

void csv_write_header(const struct report *report)
{
    fputs("pid,vm,table,name", report->out);
    for (size_t i = 0; i < EXIT_FILE; i++)
        fprintf(report->out, ",%s", builtin_shapes[TABLE_EXITS].labels[i].name);
    fputs(",kind,unit,value,count,average,live,rate\n", report->out);
}

static void write_record(const struct report *report, const struct result *result,
                         const struct line *line)
{
    static const int code_fields[] = {FIELD_COUNT, FIELD_AVERAGE_SIZE, FIELD_LIVE};
    FILE *out = report->out;
    const struct process *process = result->process;
    const struct table *table = result->table;
    const struct row *row = line_row(result, line);
    bool is_site = table->index == TABLE_EXITS, is_code = table->index == TABLE_CODE;
    fprintf(out, "%" PRIu64, process->pid);
    write_text(out, process->vm);
    write_text(out, table->name);
    write_text(out, is_site ? NULL : row_label(process, row, 0));
    for (size_t i = 0; i < EXIT_FILE; i++)
        write_text(out, is_site ? row_label(process, row, i) : NULL);
    fprintf(out, ",%s,%s", kind_names[row->kind], unit_names[row_unit(process, table, row)]);
    write_quantity(out, line_quantity(result, line, FIELD_VALUE));
    for (size_t i = 0; i < COUNT_OF(code_fields); i++)
        write_quantity(out, is_code ? line_quantity(result, line, code_fields[i])
                                    : (struct quantity){0});
    write_real(out, report->has_rates ? line_rate(result, line) : NAN);
    fputc('\n', out);
}

void csv_write_process(const struct report *report, const struct process *process)
{
    struct result result = {0};
    for (size_t i = 0; i < process->tables.count; i++) {
        struct query query = query_for(process->tables.items[i]);
        query.group = NO_LABEL;
        report_result(report, &result, process, query, SIZE_MAX);
        for (size_t line = 0; line < result.lines.count; line++)
            write_record(report, &result, result_line(&result, line));
    }
    result_free(&result);
}
