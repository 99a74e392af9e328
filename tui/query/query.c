#include "tui/query/query.h"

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

static void prepare_filter(struct result *result)
{
    const char *filter = result->query.filter;
    if (!result->judged_filter || strcmp(result->judged_filter, filter) != 0 ||
        result->judged_stream != result->process->stream)
        result->verdicts.count = 0;
    replace(&result->judged_filter, xstrdup(filter));
    result->judged_stream = result->process->stream;
    EXTEND(result->verdicts, result->process->texts.by_id.count + 1);
}

static bool passes_filter(struct result *result, const struct row *row)
{
    for (size_t i = 0; i < row->label_count; i++) {
        uint8_t *verdict = &result->verdicts.items[row->labels[i]];
        if (*verdict == UNJUDGED) {
            const char *text = texts_get(&result->process->texts, row->labels[i]);
            *verdict = text && strcasestr(text, result->query.filter) ? PASSES : FAILS;
        }
        if (*verdict == PASSES)
            return true;
    }
    return false;
}

static uint32_t line_for(struct result *result, uint32_t id, uint32_t row)
{
    uint32_t *known =
        result->query.group == NO_LABEL ? &(uint32_t){0} : &result->line_of_text.items[id];
    if (!*known) {
        PUSH(result->lines) = (struct line){.id = id, .row = row};
        *known = (uint32_t)result->lines.count;
    }
    return *known - 1;
}

static void add_to(struct line *line, wide value, double growth)
{
    line->value += value;
    line->growth += growth;
    line->members++;
}

static void add_to_total(struct result *result, const struct row *row, wide value)
{
    add_to(&result->total, value, row->growth);
    if (result->table->index != TABLE_CODE)
        return;
    const struct cell *count = row_cell(result->process, result->table, row, CODE_COUNT);
    const struct cell *live = row_cell(result->process, result->table, row, CODE_LIVE);
    result->is_count_known &= count != NULL;
    result->total_count += count ? cell_shown(count) : 0;
    result->total_live += live ? cell_shown(live) : value;
}

static void add_rows(struct result *result)
{
    const struct query query = result->query;
    const struct table *table = result->table;
    for (uint32_t index = 0; index < table->row_count; index++) {
        const struct row *row = &table->rows.items[index];
        result->line_of_row.items[index] = NONE;
        if (!row_exists(result->process, table, row))
            continue;
        wide value = row->width ? cell_shown(&result->process->cells.items[row->cell]) : 0;
        result->whole += row->within ? 0 : value;
        if ((query.scope != NO_LABEL &&
             row_label_id(row, (size_t)query.scope) != query.scope_text) ||
            (query.filter && !passes_filter(result, row)))
            continue;
        if (query.hides_zero &&
            (row->width ? value == 0 : isnan(ratio_overall(result->process, row))))
            continue;
        uint32_t line = line_for(
            result, query.group == NO_LABEL ? index : row_label_id(row, (size_t)query.group),
            index);
        result->line_of_row.items[index] = line;
        add_to(&result->lines.items[line], value, row->growth);
        if (!row->within)
            add_to_total(result, row, value);
    }
}

/* A function can be compiled again without ever having exited. */
static void add_recompiled_functions(struct result *result)
{
    const struct table *table = result->process->tables.items[TABLE_RECOMPILATIONS];
    for (size_t i = 0; i < table->row_count; i++) {
        const struct row *row = &table->rows.items[i];
        if (cell_shown(&result->process->cells.items[row->cell]) > 0 &&
            (!result->query.filter || passes_filter(result, row)))
            line_for(result, row_label_id(row, 0), NONE);
    }
}

void query_run(struct result *result, const struct process *process, const struct query *query)
{
    result->process = process;
    result->table = process->tables.items[query->table];
    result->query = *query;
    result->query.filter = query->filter && *query->filter ? query->filter : NULL;
    result->lines.count = result->line_of_text.count = 0;
    result->total = (struct line){.row = NONE};
    result->whole = result->total_count = result->total_live = 0;
    result->is_count_known = true;
    RESERVE(result->line_of_row, result->table->row_count);
    if (query->group != NO_LABEL)
        EXTEND(result->line_of_text, process->texts.by_id.count + 1);
    if (result->query.filter)
        prepare_filter(result);

    add_rows(result);
    if (query->table == TABLE_EXITS && query->group == EXIT_FUNCTION && query->scope == NO_LABEL)
        add_recompiled_functions(result);
    order_prepare(result);
}

void result_free(struct result *result)
{
    free(result->lines.items);
    free(result->ranks.items);
    free(result->line_of_row.items);
    free(result->line_of_text.items);
    free(result->verdicts.items);
    free(result->judged_filter);
    *result = (struct result){0};
}

const struct row *line_row(const struct result *result, const struct line *line)
{
    return result->query.group == NO_LABEL && line->row != NONE
               ? &result->table->rows.items[line->row]
               : NULL;
}

uint32_t line_label_id(const struct result *result, const struct line *line, int label)
{
    const struct row *row = line_row(result, line);
    if (row)
        return row_label_id(row, (size_t)label);
    return label == result->query.group ? line->id : 0;
}

static struct quantity quantity_of_cell(const struct cell *cell, enum unit unit)
{
    return cell ? quantity_whole(cell_shown(cell), unit) : (struct quantity){0};
}

static struct quantity code_quantity(const struct result *result, const struct line *line,
                                     int field)
{
    const struct row *row = line_row(result, line);
    if (field == FIELD_LIVE && row && row->width > 1)
        return quantity_of_cell(row_cell(result->process, result->table, row, CODE_LIVE),
                                UNIT_BYTES);
    if (field == FIELD_LIVE)
        return quantity_whole(row ? line->value : result->total_live, UNIT_BYTES);

    struct quantity count = {0};
    if (row)
        count =
            quantity_of_cell(row_cell(result->process, result->table, row, CODE_COUNT), UNIT_COUNT);
    else if (result->is_count_known)
        count = quantity_whole(result->total_count, UNIT_COUNT);
    if (field == FIELD_COUNT)
        return count;
    return count.whole > 0 ? quantity_whole(line->value / count.whole, UNIT_COUNT)
                           : (struct quantity){0};
}

static struct quantity recompilations(const struct result *result, const struct line *line)
{
    const struct process *process = result->process;
    if (line == &result->total)
        return result->query.filter
                   ? (struct quantity){0}
                   : quantity_whole(
                         table_sum(process, process->tables.items[TABLE_RECOMPILATIONS], 0).value,
                         UNIT_COUNT);
    const char *function = texts_get(&process->texts, line_label_id(result, line, EXIT_FUNCTION));
    const struct row *row = function ? process_row(process, TABLE_RECOMPILATIONS, function) : NULL;
    return function
               ? quantity_whole(row ? cell_shown(&process->cells.items[row->cell]) : 0, UNIT_COUNT)
               : (struct quantity){0};
}

static struct quantity ratio_quantity(const struct result *result, const struct row *row, int field)
{
    enum unit unit = row_unit(result->process, result->table, row);
    if (field == FIELD_VALUE)
        return quantity_real(ratio_overall(result->process, row), unit);
    return field == FIELD_RATE ? quantity_real(ratio_lately(result->process, row), unit)
                               : (struct quantity){0};
}

static enum unit line_unit(const struct result *result, const struct row *row)
{
    return row ? row_unit(result->process, result->table, row)
               : table_unit(result->process, result->table);
}

struct quantity line_quantity(const struct result *result, const struct line *line, int field)
{
    const struct table *table = result->table;
    const struct row *row = line_row(result, line);
    enum kind kind = row ? row->kind : table->values[0].kind;
    double elapsed = seconds_of(time_between(table_since(result->process, table), table->time));
    if (row && kind == KIND_RATIO)
        return ratio_quantity(result, row, field);
    switch (field) {
    case FIELD_VALUE:
        return quantity_whole(line->value, line_unit(result, row));
    case FIELD_BYTES:
        return quantity_whole(line->value, UNIT_COUNT);
    case FIELD_COUNT:
    case FIELD_AVERAGE_SIZE:
    case FIELD_LIVE:
        return code_quantity(result, line, field);
    case FIELD_SHARE:
    case FIELD_BAR: /* a timer's share is of the wall clock */
        return quantity_real((double)line->value / (table->index == TABLE_TIMERS
                                                        ? elapsed * (double)SECOND
                                                        : (double)result->whole),
                             UNIT_PERCENT);
    case FIELD_RATE:
        return quantity_rate(line_rate(result, line), line_unit(result, row));
    case FIELD_AVERAGE_RATE:
        return quantity_rate(kind == KIND_COUNTER ? (double)line->value / elapsed : NAN,
                             line_unit(result, row));
    case FIELD_SITES:
        return quantity_whole(line->members, UNIT_COUNT);
    case FIELD_RECOMPILED:
        return recompilations(result, line);
    default:
        return (struct quantity){0};
    }
}

double line_rate(const struct result *result, const struct line *line)
{
    const struct row *row = line_row(result, line);
    if (row && row->kind == KIND_RATIO)
        return ratio_lately(result->process, row);
    return row && row->kind == KIND_PEAK
               ? NAN
               : line->growth / table_window(result->process, result->table);
}
