/* The public calls for tables with several columns. */
#include "agent/registry/registry.h"

#include <errno.h>
#include <jittop.h>
#include <string.h>

_Static_assert((int)JITTOP_MOST_COLUMNS == (int)COLUMN_LIMIT, "the header states the wire's limit");

static struct shape shape_of(const jittop_table *table)
{
    struct shape shape = {.name = table->name};
    for (size_t i = 0; i < COLUMN_LIMIT && table->labels[i]; i++)
        shape.labels[i] = (struct label_column){
            table->labels[i], strcmp(table->labels[i], "line") == 0 ? LABEL_NUMBER : LABEL_TEXT};
    for (size_t i = 0; i < COLUMN_LIMIT && table->values[i].name; i++) {
        const jittop_value *value = &table->values[i];
        enum kind kind = value->flags & JITTOP_PEAK      ? KIND_PEAK
                         : value->flags & JITTOP_GAUGE   ? KIND_GAUGE
                         : value->flags & JITTOP_RANKING ? KIND_RANKING
                                                         : KIND_COUNTER;
        shape.values[i] = (struct value_column){
            value->name, kind, value->unit < UNIT_PERCENT ? (enum unit)value->unit : UNIT_COUNT};
    }
    return shape;
}

/* A row is one object in JSON, so its labels and values need names that differ. */
static bool is_valid(const struct shape *shape)
{
    const char *names[2 * COLUMN_LIMIT];
    size_t count = 0;
    for (size_t i = 0; i < COLUMN_LIMIT && shape->labels[i].name; i++)
        names[count++] = shape->labels[i].name;
    size_t labels = count;
    for (size_t i = 0; i < COLUMN_LIMIT && shape->values[i].name; i++)
        names[count++] = shape->values[i].name;
    for (size_t i = 0; i < count; i++)
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(names[earlier], names[i]) == 0)
                return false;
    return shape->name && labels > 0 && count > labels;
}

static bool is_same_name(const char *a, const char *b)
{
    return a && b ? strncmp(a, b, TEXT_LIMIT) == 0 : a == b;
}

static bool is_same_shape(const struct shape *a, const struct shape *b)
{
    for (size_t i = 0; i < COLUMN_LIMIT; i++)
        if (!is_same_name(a->labels[i].name, b->labels[i].name) ||
            !is_same_name(a->values[i].name, b->values[i].name) ||
            a->values[i].kind != b->values[i].kind || a->values[i].unit != b->values[i].unit)
            return false;
    return true;
}

int jittop_add_table_sized(const jittop_table *given, size_t size)
{
    jittop_table wanted;
    copy_sized(&wanted, sizeof wanted, given, size);
    struct shape shape = shape_of(&wanted);
    if (!is_valid(&shape))
        return -EINVAL;
    if (table_name_is_reserved(shape.name))
        return -EEXIST;

    struct registry *registry = registry_lock();
    struct rows *rows = &registry->rows;
    struct table *table = rows_find_table(rows, shape.name);
    int error = 0;
    if (table)
        error = is_same_shape(table->shape, &shape) ? 0 : -EEXIST;
    else if (rows->table_count == COUNT_OF(rows->tables))
        error = -ENOSPC;
    else if ((table = rows_add_table(rows, &registry->cells, &shape)))
        table->has_total = !(wanted.flags & JITTOP_NO_TOTAL);
    else
        error = -ENOMEM;
    registry_unlock(registry);
    return error;
}

static uint64_t *cell_in(struct registry *registry, struct table *table, size_t value,
                         const char *const *labels, size_t count)
{
    struct row_request request = {.kind = table->shape->values[0].kind};
    for (size_t i = 0; labels && i < smaller(count, COLUMN_LIMIT); i++)
        request.labels[i] = labels[i];
    const struct row *row = rows_row(&registry->rows, &registry->cells, table, &request);
    bool is_overflow = row == table->overflow;
    enum kind kind = table->shape->values[value].kind;
    if (value >= row->width || (is_overflow && (kind == KIND_PEAK || kind == KIND_RANKING)))
        return &registry->sink;
    /* Rows that had one writer each now share a cell. */
    return is_overflow ? registry_part(registry, row->cell + value)
                       : cells_address(&registry->cells, row->cell + value);
}

/* Gives COLUMN_LIMIT if the table has no value of this name. */
static size_t value_named(const struct shape *shape, const char *name)
{
    size_t value = name ? 0 : COLUMN_LIMIT;
    while (value < COLUMN_LIMIT && !is_same_name(shape->values[value].name, name))
        value++;
    return value;
}

uint64_t *jittop_cell(const char *name, const char *value, const char *const *labels, size_t count)
{
    struct registry *registry = registry_lock();
    struct table *table = name ? rows_find_table(&registry->rows, name) : NULL;
    size_t column =
        table && table->id >= BUILTINS ? value_named(table->shape, value) : COLUMN_LIMIT;
    uint64_t *cell = column < COLUMN_LIMIT
                         ? cell_in(registry, table, column, labels, count)
                         : cell_in(registry, registry->rows.tables[TABLE_OVERFLOW], 0, NULL, 0);
    registry_unlock(registry);
    return cell;
}

uint64_t *builtin_cell(enum builtin table, const char *const *labels, size_t count)
{
    struct registry *registry = registry_lock();
    uint64_t *cell = cell_in(registry, registry->rows.tables[table], 0, labels, count);
    registry_unlock(registry);
    return cell;
}

uint64_t *shaped_cell(const struct shape *shape, size_t value, const char *const *labels)
{
    struct registry *registry = registry_lock();
    struct table *table = rows_find_table(&registry->rows, shape->name);
    if (!table)
        table = rows_add_table(&registry->rows, &registry->cells, shape);
    uint64_t *cell =
        table ? cell_in(registry, table, value, labels, shape_label_count(shape)) : &registry->sink;
    registry_unlock(registry);
    return cell;
}
