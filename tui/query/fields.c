#include "tui/query/fields.h"

#include "tui/model/rules/evidence.h"

#include <math.h>
#include <stdlib.h>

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
               : table_unit(result->process, result->table, 0);
}

static struct quantity companion_quantity(const struct result *result, const struct line *line)
{
    const struct companion *companion = &result->table->description->companion;
    const struct table *table = result->process->tables.items[companion->table];
    const struct line_sums *sums = line_sums(result, line);
    if (!sums || !result->has_companion ||
        (line != &result->total && !line_label_id(result, line, companion->label)))
        return (struct quantity){0};
    if (!companion->is_rate)
        return quantity_whole((wide)sums->companion, UNIT_COUNT);
    return quantity_real(isnan(table_window(result->process, table)) ? NAN : sums->companion,
                         UNIT_COUNT);
}

/* A line that is named only by what the portion goes by would always show all or nothing. */
static struct quantity portion_quantity(const struct result *result, const struct line *line)
{
    const struct line_sums *sums = line_sums(result, line);
    bool is_plain = !sums || line_label_id(result, line, result->table->description->portion_label);
    return quantity_real(is_plain ? NAN : sums->portion / (double)line->value, UNIT_PERCENT);
}

static struct quantity value_quantity(const struct result *result, const struct line *line,
                                      size_t value)
{
    struct value_sum sum = line_value(result, line, value);
    return sum.is_missing
               ? (struct quantity){0}
               : quantity_whole(sum.value, table_unit(result->process, result->table, value));
}

struct quantity line_quantity(const struct result *result, const struct line *line, int field)
{
    const struct table *table = result->table;
    const struct row *row = line_row(result, line);
    enum kind kind = row ? row->kind : table->shape.values[0].kind;
    double elapsed = seconds_of(time_between(table_since(result->process, table), table->time));
    if (row && kind == KIND_RATIO)
        return ratio_quantity(result, row, field);
    if (field > FIELD_VALUE && field < FIELD_UNSCALED)
        return value_quantity(result, line, (size_t)(field - FIELD_VALUE));
    switch (field) {
    case FIELD_VALUE:
        return quantity_whole(line->value, line_unit(result, row));
    case FIELD_UNSCALED:
        return quantity_whole(line->value, UNIT_COUNT);
    case FIELD_AVERAGE: {
        wide count = value_quantity(result, line, 1).whole;
        return count > 0 ? quantity_whole(line->value / count, UNIT_COUNT) : (struct quantity){0};
    }
    case FIELD_SHARE:
    case FIELD_BAR:
        return quantity_real((double)line->value / (table_has(table, TRAIT_SHARE_OF_WALL)
                                                        ? elapsed * (double)SECOND
                                                        : (double)result->whole),
                             UNIT_PERCENT);
    case FIELD_RATE:
        return quantity_rate(line_rate(result, line), line_unit(result, row));
    case FIELD_AVERAGE_RATE:
        return quantity_rate(kind == KIND_COUNTER ? (double)line->value / elapsed : NAN,
                             line_unit(result, row));
    case FIELD_MEMBERS:
        return quantity_whole(line->members, UNIT_COUNT);
    case FIELD_COMPANION:
        return companion_quantity(result, line);
    case FIELD_PORTION:
        return portion_quantity(result, line);
    default:
        return (struct quantity){0};
    }
}

double line_rate(const struct result *result, const struct line *line)
{
    const struct row *row = line_row(result, line);
    if (row && row->kind == KIND_RATIO)
        return ratio_lately(result->process, row);
    return (row ? row->kind : result->table->shape.values[0].kind) == KIND_PEAK
               ? NAN
               : line->growth / table_window(result->process, result->table);
}

const struct row *line_heaviest_row(const struct result *result, const struct line *line)
{
    const struct table *table = result->table;
    if (line->row == NONE || line_row(result, line))
        return line_row(result, line);
    double *weights = xcalloc(table->row_count, sizeof *weights), part;
    for (size_t i = 0; i < table->row_count; i++)
        if (result->line_of_row.items[i] == (uint32_t)(line - result->lines.items))
            weights[i] =
                (double)cell_shown(&result->process->cells.items[table->rows.items[i].cell]);
    uint32_t row = heaviest_row(result->process, table, weights, &part);
    free(weights);
    return &table->rows.items[row == NONE ? line->row : row];
}

struct place line_place(const struct result *result, const struct line *line)
{
    const struct row *row = line_heaviest_row(result, line);
    return row ? row_place(result->process, result->table, row) : (struct place){0};
}

/* Later labels are the more specific: a site's reason says more than its opcode. */
const char *line_help(const struct result *result, const struct line *line)
{
    for (int label = (int)result->table->label_count; label-- > 0;) {
        uint32_t text = line_label_id(result, line, label);
        const char *help = text ? table_help(result->process, result->table, text) : NULL;
        if (help)
            return help;
    }
    return table_help(result->process, result->table, 0);
}
