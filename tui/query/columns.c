#include "tui/query/columns.h"

#include "tui/query/fields.h"
#include "tui/query/order.h"

#include <stdlib.h>
#include <string.h>

static const char *text_of(const struct result *result, const struct line *line, int label)
{
    const char *text = texts_get(&result->process->texts, line_label_id(result, line, label));
    bool is_state = table_has(result->table, TRAIT_CPU_TIME) && label == CPU_STATE;
    return is_state && state_named(text) != CPU_UNKNOWN ? state_titles[state_named(text)] : text;
}

/* A group whose rows lack all of its labels is named by the fallback, as in "(gc)". */
static const char *missing_text(const struct result_grid *view, const struct line *line, int label,
                                char room[CELL_ROOM])
{
    const struct result *result = view->result;
    label_set fallback = result->table->description->fallback;
    if (line_row(result, line) || label != view->total_field)
        return "-";
    const char *name = fallback ? text_of(result, line, __builtin_ctz(fallback)) : NULL;
    snprintf(room, CELL_ROOM, "(%s)",
             name && !(fallback & result->query.scope) ? name : "not given");
    return room;
}

static const char *label_text(const struct result_grid *view, const struct line *line, int label,
                              char room[CELL_ROOM])
{
    const struct result *result = view->result;
    const struct table *table = result->table;
    const struct row *row = line_row(result, line);
    if (line == &result->total)
        return label != view->total_field ? ""
               : result->query.filter     ? "Total of matches"
                                          : "Total";
    const char *text = text_of(result, line, label);
    if (!text)
        return missing_text(view, line, label, room);
    if (label == table->file_label) {
        const char *number = text_of(result, line, table->line_label);
        snprintf(room, CELL_ROOM, "%s%s%s", paths_shorten(&result->process->files, text),
                 number ? ":" : "", number ? number : "");
        return room;
    }
    if (table->shape.labels[label].type == LABEL_FLAG)
        return strcmp(text, "true") == 0 ? "yes" : "no";
    if (row && row->within) {
        snprintf(room, CELL_ROOM, "%s (in %s)", text,
                 texts_get(&result->process->texts, row->within));
        return room;
    }
    return text;
}

static const char *cell_text(const struct grid *grid, size_t position, int field,
                             char room[CELL_ROOM])
{
    const struct result_grid *view = grid->data;
    const struct line *line = result_line(view->result, position);
    const struct row *row = line_row(view->result, line);
    if (field < FIELD_VALUE)
        return label_text(view, line, field, room);
    if (field == FIELD_KIND)
        return row ? kind_names[row->kind] : "";
    return cell_of_quantity(room, line_quantity(view->result, line, field), view->is_exact);
}

/* A host may keep a packed label, "name", beside the columns that it stands for. */
static bool has_packed_name(const struct table *table)
{
    return table_has(table, TRAIT_OWN_COLUMNS) && strcmp(table->shape.labels[0].name, "name") == 0;
}

/* The labels that only repeat such a name. */
static label_set echoes_of_name(const struct table *table)
{
    label_set echoes = has_packed_name(table) ? table->used_labels & ~LABEL(0) : 0;
    for (const struct row *row = table->rows.items;
         echoes && row < table->rows.items + table->row_count; row++)
        for (size_t i = 1; i < table->label_count && !row->is_overflow; i++)
            echoes &= row_label_id(row, i) == row_label_id(row, 0) ? echoes : ~LABEL(i);
    return echoes;
}

static label_set shown_labels(const struct result *result)
{
    const struct table *table = result->table;
    const struct query *query = &result->query;
    label_set shown = (query->group ? query->group : table->used_labels) & ~query->scope;
    if (shown & LABEL(0))
        shown &= ~echoes_of_name(table);
    if (table->line_label != NO_LABEL && shown & LABEL(table->line_label))
        shown = (shown & ~LABEL(table->line_label)) | LABEL(table->file_label);
    label_set used = shown & table->used_labels;
    return used ? used : shown ? shown & -shown : LABEL(0);
}

/* Of the labels that say where a row is, the one that is shown keeps its place on any screen. */
static int label_priority(const struct result *result, label_set shown, int label)
{
    const struct table *table = result->table;
    const struct description *description = table->description;
    label_set where = shown & description->where;
    if (result->query.group)
        return LABEL(label) == (shown & -shown) ? 0 : 2;
    if (label == result->query.sort)
        return 0;
    if (!(where & LABEL(label)) || description->fallback)
        return description->label_priorities[label];
    int best = table->file_label != NO_LABEL && where & LABEL(table->file_label)
                   ? table->file_label
                   : __builtin_ctz(where);
    return label == best ? 0 : description->label_priorities[label];
}

static const char *label_heading(const struct result *result, int label)
{
    const struct table *table = result->table;
    if (label == 0 &&
        (table_has(table, TRAIT_OWN_COLUMNS) ? has_packed_name(table)
                                             : table->label_count == 1 || result->query.group))
        return table->description->row_heading;
    bool has_line = table->line_label != NO_LABEL &&
                    (!result->query.group || result->query.group & LABEL(table->line_label));
    return label == table->file_label && has_line ? "place" : table->shape.labels[label].name;
}

static void add_labels(struct grid *grid, const struct result *result)
{
    enum { READABLE_AMONG_SEVERAL = 28 };
    const struct table *table = result->table;
    label_set shown = shown_labels(result);
    struct column *most_needed = NULL;
    for (int i = 0; i < (int)table->label_count; i++) {
        if (!(shown & LABEL(i)))
            continue;
        struct column *column =
            grid_add(grid, label_heading(result, i),
                     table->shape.labels[i].type == LABEL_NUMBER && i > 0 ? LOOK_NUMBER : LOOK_TEXT,
                     i, label_priority(result, shown, i));
        column->keeps_end =
            i == table->file_label || strcmp(table->shape.labels[i].name, "function") == 0;
        if (shown != LABEL(i) && column->priority == 0)
            column->readable = READABLE_AMONG_SEVERAL;
        most_needed =
            !most_needed || column->priority < most_needed->priority ? column : most_needed;
    }
    /* A line needs a name, however narrow the screen is. */
    if (most_needed)
        most_needed->priority = 0;
}

static bool has_field(const struct result *result, int field)
{
    const struct table *table = result->table;
    const struct query *query = &result->query;
    size_t value = field == FIELD_AVERAGE ? 1 : (size_t)(field - FIELD_VALUE);
    if (value > 0 && value < COLUMN_LIMIT)
        return !table->is_value_absent[value] &&
               (value < table->widest || value == table->description->level_value);
    switch (field) {
    case FIELD_SHARE:
    case FIELD_BAR:
        return table_has(table, TRAIT_ADDS_UP);
    case FIELD_AVERAGE_RATE:
        return table->shape.values[0].kind == KIND_COUNTER;
    case FIELD_MEMBERS:
        return query->group != 0;
    case FIELD_COMPANION:
        return result->has_companion;
    case FIELD_PORTION:
        return query->group &&
               !((query->group | query->scope) & LABEL(table->description->portion_label));
    default:
        return true;
    }
}

const char *column_heading(const struct process *process, const struct table *table,
                           const struct column_description *column, int field)
{
    if (column->heading)
        return column->heading;
    const char *name = table->shape.values[field - FIELD_VALUE].name;
    return strcmp(name, "count") == 0 &&
                   table_unit(process, table, (size_t)(field - FIELD_VALUE)) != UNIT_COUNT
               ? "amount"
               : name;
}

/* Several columns show the first value. Sorting passes over all but the one that leads. */
static bool is_echo(const struct table *table, int field)
{
    int leader = description_leading_field(table->description);
    return field != leader &&
           (field == FIELD_VALUE || field == FIELD_UNSCALED || field == FIELD_SHARE);
}

static void add_values(struct grid *grid, const struct result *result, unsigned choice)
{
    const struct table *table = result->table;
    for (const struct column_description *column = table->description->columns; column->field;
         column++) {
        for (int field = column->field; field <= column_last_field(table, column); field++) {
            enum look look = field == FIELD_BAR    ? LOOK_BAR
                             : field == FIELD_KIND ? LOOK_TEXT
                                                   : LOOK_NUMBER;
            if (!(column->needs & ~choice) && has_field(result, field))
                grid_add(grid, column_heading(result->process, table, column, field), look, field,
                         column->priority + (field > column->field) * 2)
                    ->is_echo = is_echo(table, field);
        }
    }
}

void columns_choose(struct result_grid *view, const struct result *result, unsigned choice)
{
    struct grid *grid = &view->grid;
    view->result = result;
    grid->column_count = 0;
    grid->line_count = result->lines.count;
    grid->has_total = table_has(result->table, TRAIT_ADDS_UP) && result->lines.count > 0;
    grid->sorted = result->query.sort;
    grid->is_descending = query_is_descending(&result->query);
    grid->text = cell_text;
    grid->data = view;

    add_labels(grid, result);
    view->total_field = grid->columns[0].field;
    add_values(grid, result, choice);
    if (choice & WITH_RATES)
        grid_add(grid, "", LOOK_TREND, FIELD_TREND, 12);
}

void columns_name_table(struct grid *grid, const struct table *table)
{
    struct column *first = &grid->columns[0];
    if (!table_has(table, TRAIT_OWN_COLUMNS) || (first->field == 0 && has_packed_name(table)))
        return;
    char *title = xasprintf("%s: %s", table->description->title, first->title);
    column_set_title(first, title);
    free(title);
}
