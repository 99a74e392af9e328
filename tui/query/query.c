#include "tui/query/query.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum verdict_on_text { UNJUDGED, PASSES, FAILS };

/* The id of a line that only the companion table has is this and the number of its row there. */
#define COMPANION_ID (UINT32_C(1) << 31)

static void prepare_filter(struct result *result)
{
    const char *filter = result->query.filter;
    if (!result->judged_filter || strcmp(result->judged_filter, filter) != 0 ||
        result->judged_stream != result->process->stream)
        result->verdicts.count = 0;
    replace_text(&result->judged_filter, xstrdup(filter));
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

static bool is_in_scope(const struct query *query, const struct row *row)
{
    for (label_set left = query->scope; left; left &= left - 1) {
        size_t label = (size_t)__builtin_ctz(left);
        if (row_label_id(row, label) != query->scope_texts[label])
            return false;
    }
    return true;
}

/* The labels by which a row is grouped. They gain the fallback if the row lacks all of them. */
static label_set labels_of_group(const struct result *result, const struct row *row)
{
    label_set group = result->query.group;
    for (label_set left = group; left; left &= left - 1)
        if (row_label_id(row, (size_t)__builtin_ctz(left)))
            return group;
    return group | result->table->description->fallback;
}

struct group {
    uint32_t first_row; /* whether or not it passes the filter, so that it can be the line's id */
    uint32_t line;      /* counted from 1 */
};

struct groups {
    struct tuples keys;
    VECTOR(struct group) by_key;
    VECTOR(uint32_t) by_text; /* for one label, a text is a quicker key; counted from 1 */
};

static struct group *group_of(const struct result *result, struct groups *groups, uint32_t index)
{
    const struct row *row = &result->table->rows.items[index];
    label_set labels = labels_of_group(result, row);
    uint32_t key[COLUMN_LIMIT], *known = &(uint32_t){0};
    if (!(labels & (labels - 1))) {
        EXTEND(groups->by_text, result->process->texts.by_id.count + 1);
        known = &groups->by_text.items[row_label_id(row, (size_t)__builtin_ctz(labels))];
    }
    if (!*known)
        *known = 1 + tuples_intern(&groups->keys, row_key(result->table, row, labels, key));
    if (*known > groups->by_key.count)
        PUSH(groups->by_key) = (struct group){.first_row = index};
    return &groups->by_key.items[*known - 1];
}

static size_t other_values(const struct result *result)
{
    return result->table->value_count - 1;
}

/* A line's place in `sums` and `values`. */
static size_t slot_of(const struct result *result, const struct line *line)
{
    return line == &result->total ? 0 : (size_t)(line - result->lines.items) + 1;
}

static void make_slots(struct result *result, size_t count)
{
    EXTEND(result->sums, count);
    EXTEND(result->values, count * other_values(result));
}

static uint32_t add_line(struct result *result, uint32_t id, uint32_t row)
{
    PUSH(result->lines) = (struct line){.id = id, .row = row};
    if (result->query.group)
        make_slots(result, result->lines.count + 1);
    return (uint32_t)result->lines.count;
}

static wide combined(enum kind kind, wide sum, wide value, bool is_first)
{
    return kind != KIND_PEAK ? sum + value : is_first || value > sum ? value : sum;
}

static void add_to_sums(struct result *result, struct line *line, const struct row *row, wide value)
{
    const struct table *table = result->table;
    const struct description *description = table->description;
    size_t slot = slot_of(result, line);
    for (size_t i = 1; i < table->value_count; i++) {
        struct value_sum *sum = &result->values.items[slot * other_values(result) + i - 1];
        const struct cell *cell = row_cell(result->process, table, row, i);
        sum->is_missing |= !cell;
        if (cell)
            sum->value = combined(cell->kind, sum->value, cell_shown(cell), line->members == 0);
    }
    const char *text = description->portion_text
                           ? row_label(result->process, row, (size_t)description->portion_label)
                           : NULL;
    if (text && strcmp(text, description->portion_text) == 0)
        result->sums.items[slot].portion += (double)value;
    line->value = combined(row->kind, line->value, value, line->members++ == 0);
    line->growth += row->growth;
}

static bool is_wanted(struct result *result, const struct row *row, wide value)
{
    if (result->query.filter && !passes_filter(result, row))
        return false;
    if (!result->query.hides_zero || value != 0)
        return true;
    for (size_t i = 1; i < row->width; i++)
        if (row_cell(result->process, result->table, row, i) &&
            cell_shown(row_cell(result->process, result->table, row, i)) != 0)
            return true;
    return !row->width && !isnan(ratio_overall(result->process, row));
}

static void add_rows(struct result *result)
{
    const struct table *table = result->table;
    struct groups groups = {.keys.length = table->label_count};
    for (uint32_t index = 0; index < table->row_count; index++) {
        const struct row *row = &table->rows.items[index];
        result->line_of_row.items[index] = NONE;
        if (!row_exists(result->process, table, row))
            continue;
        wide value = row->width ? cell_shown(&result->process->cells.items[row->cell]) : 0;
        result->whole += row->within ? 0 : value;
        if (!is_in_scope(&result->query, row))
            continue;
        struct group *group = result->query.group ? group_of(result, &groups, index) : NULL;
        if (!is_wanted(result, row, value))
            continue;
        if (!group) {
            result->line_of_row.items[index] = (uint32_t)result->lines.count;
            PUSH(result->lines) = (struct line){value, row->growth, index, index, 1};
        } else {
            group->line = group->line ? group->line : add_line(result, group->first_row, index);
            result->line_of_row.items[index] = group->line - 1;
            add_to_sums(result, &result->lines.items[group->line - 1], row, value);
        }
        if (!row->within && table_has(table, TRAIT_ADDS_UP))
            add_to_sums(result, &result->total, row, value);
    }
    tuples_free(&groups.keys);
    free(groups.by_key.items);
    free(groups.by_text.items);
}

/* Lines by the companion's label and their file, and by that label alone where only one has it. */
static struct map index_lines(const struct result *result, int label)
{
    struct map lines = {0};
    for (uint32_t i = 0; i < result->lines.count; i++) {
        const struct line *line = &result->lines.items[i];
        uint32_t text = line_label_id(result, line, label);
        map_put(&lines, text, line_label_id(result, line, result->table->file_label), i);
        map_put(&lines, text, NONE, map_get(&lines, text, NONE) == NONE ? i : NONE - 1);
    }
    return lines;
}

static void add_companion(struct result *result)
{
    const struct process *process = result->process;
    const struct companion *companion = &result->table->description->companion;
    const struct table *table = process->tables.items[companion->table];
    bool has_all = !result->query.scope && !result->query.filter;
    struct map lines = index_lines(result, companion->label);
    for (uint32_t i = 0; i < table->row_count; i++) {
        const struct row *row = &table->rows.items[i];
        uint32_t text = row_label_id(row, (size_t)companion->their_label);
        if (!row_exists(process, table, row))
            continue;
        double amount = companion->is_rate ? row->growth / table_window(process, table)
                                           : (double)cell_shown(&process->cells.items[row->cell]);
        uint32_t line =
            text ? map_get(&lines, text, row_label_id(row, (size_t)table->file_label)) : NONE;
        line = line == NONE && text ? map_get(&lines, text, NONE) : line;
        if (line == NONE && companion->adds_lines && amount > 0 && !result->query.scope &&
            (has_all || passes_filter(result, row)))
            line = add_line(result, COMPANION_ID | i, NONE) - 1;
        if (line < result->lines.count)
            result->sums.items[line + 1].companion += amount;
        if (line < result->lines.count || has_all)
            result->sums.items[0].companion += amount;
    }
    map_free(&lines);
}

static bool has_companion(const struct result *result)
{
    const struct companion *companion = &result->table->description->companion;
    const struct table *table = result->process->tables.items[companion->table];
    return (companion->is_rate || companion->adds_lines) &&
           result->query.group & LABEL(companion->label) &&
           table->used_labels & LABEL(companion->their_label);
}

void query_run(struct result *result, const struct process *process, const struct query *query)
{
    result->process = process;
    result->table = process->tables.items[query->table];
    result->query = *query;
    result->query.filter = query->filter && *query->filter ? query->filter : NULL;
    result->lines.count = result->sums.count = result->values.count = result->ranks.count = 0;
    result->total = (struct line){.id = NONE, .row = NONE};
    result->whole = 0;
    RESERVE(result->line_of_row, result->table->row_count);
    make_slots(result, 1);
    if (result->query.filter)
        prepare_filter(result);
    add_rows(result);
    if ((result->has_companion = has_companion(result)))
        add_companion(result);
}

void result_free(struct result *result)
{
    void *vectors[] = {result->lines.items, result->ranks.items,  result->line_of_row.items,
                       result->sums.items,  result->values.items, result->verdicts.items};
    for (size_t i = 0; i < COUNT_OF(vectors); i++)
        free(vectors[i]);
    free(result->judged_filter);
    *result = (struct result){0};
}

const struct line *result_find(const struct result *result, uint32_t id)
{
    for (size_t i = 0; i < result->lines.count; i++)
        if (result->lines.items[i].id == id)
            return &result->lines.items[i];
    return NULL;
}

const struct row *line_row(const struct result *result, const struct line *line)
{
    return !result->query.group && line->row != NONE ? &result->table->rows.items[line->row] : NULL;
}

uint32_t line_label_id(const struct result *result, const struct line *line, int label)
{
    const struct companion *companion = &result->table->description->companion;
    if (label == NO_LABEL || line == &result->total)
        return 0;
    if (line->row == NONE) {
        const struct table *table = result->process->tables.items[companion->table];
        return label == companion->label
                   ? row_label_id(&table->rows.items[line->id & ~COMPANION_ID],
                                  (size_t)companion->their_label)
                   : 0;
    }
    const struct row *row = &result->table->rows.items[line->row];
    bool is_shared =
        !result->query.group || (labels_of_group(result, row) | result->query.scope) & LABEL(label);
    return is_shared ? row_label_id(row, (size_t)label) : 0;
}

const struct line_sums *line_sums(const struct result *result, const struct line *line)
{
    return line_row(result, line) ? NULL : &result->sums.items[slot_of(result, line)];
}

struct value_sum line_value(const struct result *result, const struct line *line, size_t value)
{
    const struct row *row = line_row(result, line);
    if (value == 0)
        return (struct value_sum){line->value, false};
    if (value >= result->table->value_count)
        return (struct value_sum){0, true};
    if (!row)
        return result->values.items[slot_of(result, line) * other_values(result) + value - 1];
    const struct cell *cell = row_cell(result->process, result->table, row, value);
    return (struct value_sum){cell ? cell_shown(cell) : 0, !cell};
}
