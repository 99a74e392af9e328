#include "tui/query/sheet.h"

#include "tui/query/order.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum verdict_on_text { UNJUDGED, PASSES, FAILS };

struct query query_for(const struct table *table)
{
    bool is_histogram = table->labels[0].type == LABEL_NUMBER;
    struct query query = {.table = table->index,
                          .group = NO_LABEL,
                          .scope = NO_LABEL,
                          .sort = is_histogram ? 0 : FIELD_VALUE};
    if (table->index == TABLE_EXITS)
        query.group = EXIT_OPCODE;
    if (table->index == TABLE_PROCESS)
        query.sort = 0; /* its values have nothing in common */
    return query;
}

static void prepare_filter(struct sheet *sheet)
{
    const char *filter = sheet->query.filter;
    if (!sheet->judged_filter || strcmp(sheet->judged_filter, filter) != 0 ||
        sheet->judged_stream != sheet->process->stream)
        sheet->verdicts.count = 0;
    replace(&sheet->judged_filter, checked(strdup(filter)));
    sheet->judged_stream = sheet->process->stream;
    EXTEND(sheet->verdicts, sheet->process->texts.by_id.count + 1);
}

static bool passes_filter(struct sheet *sheet, const struct row *row)
{
    for (size_t i = 0; i < row->label_count; i++) {
        uint8_t *verdict = &sheet->verdicts.items[row->labels[i]];
        if (*verdict == UNJUDGED) {
            const char *text = texts_get(&sheet->process->texts, row->labels[i]);
            *verdict = text && strcasestr(text, sheet->query.filter) ? PASSES : FAILS;
        }
        if (*verdict == PASSES)
            return true;
    }
    return false;
}

static uint32_t line_for(struct sheet *sheet, uint32_t id, uint32_t row)
{
    uint32_t *known =
        sheet->query.group == NO_LABEL ? &(uint32_t){0} : &sheet->line_of_text.items[id];
    if (!*known) {
        PUSH(sheet->lines) = (struct line){.id = id, .row = row};
        *known = (uint32_t)sheet->lines.count;
    }
    return *known - 1;
}

static void add_to(struct line *line, wide value, double growth)
{
    line->value += value;
    line->growth += growth;
    line->members++;
}

static void add_to_total(struct sheet *sheet, const struct row *row, wide value)
{
    add_to(&sheet->total, value, row->growth);
    if (sheet->table->index != TABLE_CODE)
        return;
    const struct cell *count = row_cell(sheet->process, sheet->table, row, CODE_COUNT);
    const struct cell *live = row_cell(sheet->process, sheet->table, row, CODE_LIVE);
    sheet->is_count_known &= count != NULL;
    sheet->total_count += count ? cell_shown(count) : 0;
    sheet->total_live += live ? cell_shown(live) : value;
}

static void add_rows(struct sheet *sheet)
{
    const struct query query = sheet->query;
    const struct table *table = sheet->table;
    for (uint32_t index = 0; index < table->row_count; index++) {
        const struct row *row = &table->rows.items[index];
        sheet->line_of_row.items[index] = NONE;
        if (!row_exists(sheet->process, table, row))
            continue;
        wide value = row->width ? cell_shown(&sheet->process->cells.items[row->cell]) : 0;
        sheet->whole += row->within ? 0 : value;
        if ((query.scope != NO_LABEL &&
             row_label_id(row, (size_t)query.scope) != query.scope_text) ||
            (query.filter && !passes_filter(sheet, row)))
            continue;
        if (query.hides_zero &&
            (row->width ? value == 0 : isnan(ratio_overall(sheet->process, row))))
            continue;
        uint32_t line = line_for(
            sheet, query.group == NO_LABEL ? index : row_label_id(row, (size_t)query.group), index);
        sheet->line_of_row.items[index] = line;
        add_to(&sheet->lines.items[line], value, row->growth);
        if (!row->within)
            add_to_total(sheet, row, value);
    }
}

/* A function can be compiled again without ever having exited. */
static void add_recompiled_functions(struct sheet *sheet)
{
    const struct table *table = sheet->process->tables.items[TABLE_RECOMPILATIONS];
    for (size_t i = 0; i < table->row_count; i++) {
        const struct row *row = &table->rows.items[i];
        if (cell_shown(&sheet->process->cells.items[row->cell]) > 0 &&
            (!sheet->query.filter || passes_filter(sheet, row)))
            line_for(sheet, row_label_id(row, 0), NONE);
    }
}

void sheet_build(struct sheet *sheet, const struct process *process, const struct query *query)
{
    sheet->process = process;
    sheet->table = process->tables.items[query->table];
    sheet->query = *query;
    sheet->query.filter = query->filter && *query->filter ? query->filter : NULL;
    sheet->lines.count = sheet->line_of_text.count = 0;
    sheet->total = (struct line){.row = NONE};
    sheet->whole = sheet->total_count = sheet->total_live = 0;
    sheet->is_count_known = true;
    RESERVE(sheet->line_of_row, sheet->table->row_count);
    if (query->group != NO_LABEL)
        EXTEND(sheet->line_of_text, process->texts.by_id.count + 1);
    if (sheet->query.filter)
        prepare_filter(sheet);

    add_rows(sheet);
    if (query->table == TABLE_EXITS && query->group == EXIT_FUNCTION && query->scope == NO_LABEL)
        add_recompiled_functions(sheet);
    order_prepare(sheet);
}

void sheet_free(struct sheet *sheet)
{
    free(sheet->lines.items);
    free(sheet->ranks.items);
    free(sheet->line_of_row.items);
    free(sheet->line_of_text.items);
    free(sheet->verdicts.items);
    free(sheet->judged_filter);
    *sheet = (struct sheet){0};
}

const struct row *line_row(const struct sheet *sheet, const struct line *line)
{
    return sheet->query.group == NO_LABEL && line->row != NONE
               ? &sheet->table->rows.items[line->row]
               : NULL;
}

uint32_t line_label_id(const struct sheet *sheet, const struct line *line, int label)
{
    const struct row *row = line_row(sheet, line);
    if (row)
        return row_label_id(row, (size_t)label);
    return label == sheet->query.group ? line->id : 0;
}

static struct figure figure_of_cell(const struct cell *cell, enum unit unit)
{
    return cell ? figure_whole(cell_shown(cell), unit) : (struct figure){0};
}

static struct figure code_figure(const struct sheet *sheet, const struct line *line, int field)
{
    const struct row *row = line_row(sheet, line);
    if (field == FIELD_LIVE && row && row->width > 1)
        return figure_of_cell(row_cell(sheet->process, sheet->table, row, CODE_LIVE), UNIT_BYTES);
    if (field == FIELD_LIVE)
        return figure_whole(row ? line->value : sheet->total_live, UNIT_BYTES);

    struct figure count = {0};
    if (row)
        count = figure_of_cell(row_cell(sheet->process, sheet->table, row, CODE_COUNT), UNIT_COUNT);
    else if (sheet->is_count_known)
        count = figure_whole(sheet->total_count, UNIT_COUNT);
    if (field == FIELD_COUNT)
        return count;
    return count.whole > 0 ? figure_whole(line->value / count.whole, UNIT_COUNT)
                           : (struct figure){0};
}

static struct figure recompilations(const struct sheet *sheet, const struct line *line)
{
    const struct process *process = sheet->process;
    if (line == &sheet->total)
        return sheet->query.filter
                   ? (struct figure){0}
                   : figure_whole(
                         table_sum(process, process->tables.items[TABLE_RECOMPILATIONS], 0).value,
                         UNIT_COUNT);
    const char *function = texts_get(&process->texts, line_label_id(sheet, line, EXIT_FUNCTION));
    const struct row *row = function ? process_row(process, TABLE_RECOMPILATIONS, function) : NULL;
    return function
               ? figure_whole(row ? cell_shown(&process->cells.items[row->cell]) : 0, UNIT_COUNT)
               : (struct figure){0};
}

static struct figure ratio_figure(const struct sheet *sheet, const struct row *row, int field)
{
    enum unit unit = row_unit(sheet->process, sheet->table, row);
    if (field == FIELD_VALUE)
        return figure_real(ratio_overall(sheet->process, row), unit);
    return field == FIELD_RATE ? figure_real(ratio_lately(sheet->process, row), unit)
                               : (struct figure){0};
}

static enum unit line_unit(const struct sheet *sheet, const struct row *row)
{
    return row ? row_unit(sheet->process, sheet->table, row)
               : table_unit(sheet->process, sheet->table);
}

struct figure line_figure(const struct sheet *sheet, const struct line *line, int field)
{
    const struct table *table = sheet->table;
    const struct row *row = line_row(sheet, line);
    enum kind kind = row ? row->kind : table->values[0].kind;
    double elapsed = seconds_of(time_between(table_since(sheet->process, table), table->time));
    if (row && kind == KIND_RATIO)
        return ratio_figure(sheet, row, field);
    switch (field) {
    case FIELD_VALUE:
        return figure_whole(line->value, line_unit(sheet, row));
    case FIELD_BYTES:
        return figure_whole(line->value, UNIT_COUNT);
    case FIELD_COUNT:
    case FIELD_AVERAGE_SIZE:
    case FIELD_LIVE:
        return code_figure(sheet, line, field);
    case FIELD_SHARE:
    case FIELD_BAR: /* a timer's share is of the wall clock */
        return figure_real((double)line->value / (table->index == TABLE_TIMERS
                                                      ? elapsed * (double)SECOND
                                                      : (double)sheet->whole),
                           UNIT_PERCENT);
    case FIELD_RATE:
        return figure_rate(line_rate(sheet, line), line_unit(sheet, row));
    case FIELD_AVERAGE_RATE:
        return figure_rate(kind == KIND_COUNTER ? (double)line->value / elapsed : NAN,
                           line_unit(sheet, row));
    case FIELD_SITES:
        return figure_whole(line->members, UNIT_COUNT);
    case FIELD_RECOMPILED:
        return recompilations(sheet, line);
    default:
        return (struct figure){0};
    }
}

double line_rate(const struct sheet *sheet, const struct line *line)
{
    const struct row *row = line_row(sheet, line);
    if (row && row->kind == KIND_RATIO)
        return ratio_lately(sheet->process, row);
    return row && row->kind == KIND_PEAK
               ? NAN
               : line->growth / table_window(sheet->process, sheet->table);
}
