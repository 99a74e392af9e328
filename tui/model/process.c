#include "tui/model/process.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define STALE (2 * SECOND)

static struct table *add_table(struct process *process, const struct shape *shape,
                               const struct description *description)
{
    struct table *table = xcalloc(1, sizeof *table);
    table->shape = *shape;
    table->description = description;
    table->index = (uint32_t)process->tables.count;
    table->label_count = shape_label_count(shape);
    table->value_count = shape_value_count(shape);
    table->file_label = shape_label(shape, "file");
    table->line_label = table->file_label == NO_LABEL ? NO_LABEL : shape_label(shape, "line");
    for (size_t i = 0; i < COLUMN_LIMIT; i++) {
        table->is_value_absent[i] = true;
        table->stack_labels |= shape->labels[i].type == LABEL_STACK ? LABEL(i) : 0;
    }
    return PUSH(process->tables) = table;
}

/* Whether a table has the name and the columns of another, with perhaps more after them. */
static bool extends_shape(const struct shape *shape, const struct shape *known)
{
    bool is_same = strcmp(shape->name, known->name) == 0;
    for (size_t i = 0; is_same && i < shape_label_count(known); i++)
        is_same = shape->labels[i].name && shape->labels[i].type == known->labels[i].type &&
                  strcmp(shape->labels[i].name, known->labels[i].name) == 0;
    for (size_t i = 0; is_same && i < shape_value_count(known); i++)
        is_same =
            shape->values[i].name && strcmp(shape->values[i].name, known->values[i].name) == 0;
    return is_same;
}

struct table *process_add_table(struct process *process, const struct shape *shape, bool has_total)
{
    struct description *description = arena_allocate(&process->arena, sizeof *description);
    *description = describe_shape(shape);
    if (!has_total)
        description->traits &= ~(unsigned)TRAIT_ADDS_UP;
    struct table *table = add_table(process, shape, description);
    enum profile_table which = 0;
    while (which < PROFILE_TABLES && !extends_shape(shape, &profile_shapes[which]))
        which++;
    if (which < PROFILE_TABLES && !process->profile[which])
        process->profile[which] = table;
    if (which < PROFILE_TABLES || table->stack_labels)
        describe_as_raw(description, which);
    return table;
}

struct process *process_create(uint64_t stream)
{
    struct process *process = xcalloc(1, sizeof *process);
    process->stream = stream;
    for (size_t i = 0; i < BUILTINS; i++)
        add_table(process, &builtin_shapes[i], &builtin_descriptions[i]);
    stack_store_init(&process->store);
    rules_init(&process->findings.rules);
    return process;
}

const char *process_keep_text(struct process *process, const char *text)
{
    return text ? texts_get(&process->texts, texts_intern(&process->texts, text)) : NULL;
}

static void index_row(struct process *process, struct table *table, const struct row *row)
{
    for (size_t i = 0; i < row->label_count; i++)
        table->used_labels |= row->labels[i] ? LABEL(i) : 0;
    table->widest = larger(table->widest, row->width);
    table->has_nested_rows |= row->within != 0;
    table->has_levels |= row->kind != KIND_COUNTER;
    if (table_has(table, TRAIT_BY_NAME) && row_label_id(row, 0))
        map_put(&process->rows_by_name, table->index, row->labels[0], (uint32_t)table->rows.count);
    if (table->file_label != NO_LABEL && row_label_id(row, (size_t)table->file_label))
        paths_add(&process->files, row_label(process, row, (size_t)table->file_label));
}

void process_add_row(struct process *process, struct table *table, struct row row,
                     const uint32_t *labels)
{
    size_t size = row.label_count * sizeof *labels;
    row.labels = memcpy(arena_allocate(&process->arena, larger(size, 1)), labels, size);
    if (row.width > 0)
        row.cell = (uint32_t)process->cells.count;
    for (size_t i = 0; i < row.width; i++)
        PUSH(process->cells) =
            (struct cell){.row = (uint32_t)table->rows.count,
                          .table = (uint16_t)table->index,
                          .kind = i == 0 ? row.kind : (uint8_t)table->shape.values[i].kind};
    if (!row.is_overflow && row.source == table->source)
        index_row(process, table, &row);
    PUSH(table->rows) = row;
}

void process_destroy(struct process *process)
{
    for (size_t i = 0; i < process->tables.count; i++) {
        struct table *table = process->tables.items[i];
        history_free(&table->history);
        free(table->rows.items);
        free(table->pending_rows.items);
        free(table->grown_rows.items);
        free(table);
    }
    void *vectors[] = {process->tables.items,    process->cells.items,  process->inherited.items,
                       process->unwatched.items, process->resets.items, process->ratios.items};
    for (size_t i = 0; i < COUNT_OF(vectors); i++)
        free(vectors[i]);
    map_free(&process->rows_by_name);
    paths_free(&process->files);
    stack_store_free(&process->store);
    code_store_free(&process->code);
    remarks_free(&process->remarks);
    transport_free(&process->transport);
    findings_free(&process->findings);
    texts_free(&process->texts);
    arena_free(&process->arena);
    free(process->error);
    free(process);
}

struct table *process_table(const struct process *process, const char *name)
{
    for (size_t i = 0; i < process->tables.count; i++)
        if (strcmp(process->tables.items[i]->shape.name, name) == 0)
            return process->tables.items[i];
    return NULL;
}

static uint32_t index_by_name(const struct process *process, enum builtin table, uint32_t name)
{
    uint32_t index = map_get(&process->rows_by_name, table, name);
    const struct table *named = process->tables.items[table];
    return index < named->row_count && named->rows.items[index].source == named->source ? index
                                                                                        : NONE;
}

const struct row *process_row(const struct process *process, enum builtin table, const char *name)
{
    uint32_t index = index_by_name(process, table, texts_find(&process->texts, name));
    return index == NONE ? NULL : &process->tables.items[table]->rows.items[index];
}

static int by_rank(const void *left, const void *right)
{
    const struct table *a = *(const struct table *const *)left,
                       *b = *(const struct table *const *)right;
    int order = a->description->rank - b->description->rank;
    return order ? order : (int)a->index - (int)b->index;
}

const struct table **process_tables_in_order(const struct process *process)
{
    const struct table **tables = xcalloc(process->tables.count + 1, sizeof *tables);
    size_t count = 0;
    for (size_t i = 0; i < process->tables.count; i++)
        if (!table_has(process->tables.items[i], TRAIT_RAW))
            tables[count++] = process->tables.items[i];
    qsort(tables, count, sizeof *tables, by_rank);
    return tables;
}

static uint64_t lag(uint64_t taken, uint64_t time)
{
    return time_between(taken, time) > STALE ? time - taken : 0;
}

uint64_t process_staleness(const struct process *process)
{
    const struct source *source = &process->transport.sources[process_main_source(process)];
    return lag(source->taken, source->time);
}

uint64_t table_staleness(const struct process *process, const struct table *table)
{
    return lag(table->time, process->transport.sources[table->source].time);
}

const struct cell *row_cell(const struct process *process, const struct table *table,
                            const struct row *row, size_t column)
{
    if (column == table->description->level_value && row->width == 1 && row->kind == KIND_GAUGE)
        column = 0;
    return column < row->width && !table->is_value_absent[column]
               ? &process->cells.items[row->cell + column]
               : NULL;
}

static const struct explanation *explanation_of(const struct process *process,
                                                const struct table *table, uint32_t label)
{
    return remarks_explanation(&process->remarks, texts_find(&process->texts, table->shape.name),
                               label);
}

bool process_explains(const struct process *process, const struct table *table)
{
    return explanation_of(process, table, 0) != NULL;
}

/* A table that declares a unit keeps it, whatever unit comes with its help. */
enum unit table_unit(const struct process *process, const struct table *table, size_t value)
{
    enum unit unit = table->shape.values[value].unit;
    const struct explanation *explanation =
        value == 0 && unit == UNIT_COUNT && table_has(table, TRAIT_HOSTS_UNIT)
            ? explanation_of(process, table, 0)
            : NULL;
    return explanation ? explanation->unit : unit;
}

enum unit row_unit(const struct process *process, const struct table *table, const struct row *row)
{
    if (table_has(table, TRAIT_HOSTS_UNIT))
        return table_unit(process, table, 0);
    const struct explanation *explanation =
        table_has(table, TRAIT_MIXED) ? explanation_of(process, table, row_label_id(row, 0)) : NULL;
    return explanation ? explanation->unit : row->unit;
}

const char *table_help(const struct process *process, const struct table *table, uint32_t label)
{
    const struct explanation *explanation = explanation_of(process, table, label);
    if (explanation && explanation->help)
        return explanation->help;
    return label == 0 ? table->description->help : NULL;
}

uint64_t table_since(const struct process *process, const struct table *table)
{
    if (process->is_marked)
        return table->marked_time;
    if (table->counts_from_attaching)
        return table->first_time;
    return process->reset_time && table->source == SOURCE_AGENT ? process->reset_time
                                                                : process->started;
}

double table_window(const struct process *process, const struct table *table)
{
    return table->span && !table_staleness(process, table) ? seconds_of(table->span) : NAN;
}

bool table_is_empty(const struct process *process, const struct table *table)
{
    for (size_t i = 0; i < table->row_count; i++)
        if (row_exists(process, table, &table->rows.items[i]))
            return false;
    return true;
}

struct sum table_sum(const struct process *process, const struct table *table, size_t column)
{
    struct sum sum = {.is_known = table->is_complete};
    double growth = 0;
    for (const struct row *row = table->rows.items;
         table->row_count && row < table->rows.items + table->row_count; row++) {
        const struct cell *cell = row_cell(process, table, row, column);
        if (!cell || row->within || !row_exists(process, table, row))
            continue;
        sum.is_known = true;
        sum.value += cell_shown(cell);
        growth += row->growth;
    }
    sum.rate = sum.is_known && column == 0 ? growth / table_window(process, table) : NAN;
    return sum;
}

bool ratio_operands(const struct process *process, const struct row *ratio, uint32_t operands[2])
{
    const struct ratio *names = &process->ratios.items[ratio->cell];
    operands[0] = index_by_name(process, TABLE_COUNTERS, names->numerator);
    operands[1] = index_by_name(process, TABLE_COUNTERS, names->denominator);
    const struct row *rows = process->tables.items[TABLE_COUNTERS]->rows.items;
    return operands[0] != NONE && operands[1] != NONE && rows[operands[0]].width &&
           rows[operands[1]].width;
}

static double divide(const struct process *process, const struct row *ratio, bool lately)
{
    const struct table *table = process->tables.items[TABLE_COUNTERS];
    uint32_t operands[2];
    double values[2];
    if (!ratio_operands(process, ratio, operands) ||
        (lately && isnan(table_window(process, table))))
        return NAN;
    for (size_t i = 0; i < 2; i++) {
        const struct row *row = &table->rows.items[operands[i]];
        values[i] = lately && row->kind == KIND_COUNTER
                        ? row->growth
                        : (double)cell_shown(&process->cells.items[row->cell]);
    }
    return values[1] != 0 ? values[0] / values[1] : NAN;
}

double ratio_overall(const struct process *process, const struct row *ratio)
{
    return divide(process, ratio, false);
}

double ratio_lately(const struct process *process, const struct row *ratio)
{
    return divide(process, ratio, true);
}
