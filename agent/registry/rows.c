#include "agent/registry/rows.h"

#include "proto/pages.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OWN_PREFIX "user."

/* A table's name is kept a little past the point where the wire cuts it. */
enum { CHUNK_SIZE = 64 * 1024, NAME_LIMIT = TEXT_LIMIT + 1 };

static const struct shape own_shapes[] = {
    [KIND_COUNTER] = {NULL, {{"name", LABEL_TEXT}}, {{"count", KIND_COUNTER, UNIT_COUNT}}},
    [KIND_GAUGE] = {NULL, {{"name", LABEL_NUMBER}}, {{"count", KIND_GAUGE, UNIT_COUNT}}},
    [KIND_RANKING] = {NULL, {{"name", LABEL_TEXT}}, {{"count", KIND_RANKING, UNIT_COUNT}}},
};

static void *allocate(struct rows *rows, size_t size)
{
    size = (size + _Alignof(struct row) - 1) & ~(_Alignof(struct row) - 1);
    if (size > rows->spare_size) {
        char *chunk = pages_resize(NULL, 0, CHUNK_SIZE);
        if (!chunk)
            return NULL;
        rows->spare = chunk;
        rows->spare_size = CHUNK_SIZE;
    }
    rows->spare += size;
    rows->spare_size -= size;
    return rows->spare - size;
}

/* Without memory the chains just get longer. */
static void grow_buckets(struct rows *rows)
{
    size_t count = 2 * rows->bucket_count;
    struct row **buckets = calloc(count, sizeof *buckets);
    if (!buckets)
        return;
    for (struct row *row = rows->first; row; row = row->next) {
        row->collision = buckets[row->hash & (count - 1)];
        buckets[row->hash & (count - 1)] = row;
    }
    if (rows->buckets != rows->first_buckets)
        free(rows->buckets);
    rows->buckets = buckets;
    rows->bucket_count = count;
}

static enum behaviour behaviour_of(const struct table *table, enum kind kind)
{
    if (kind != KIND_COUNTER)
        return CELL_LEVEL;
    if (table->id == TABLE_CODE)
        return CELL_CODE;
    return table->id == TABLE_TIMERS ? CELL_TIMER : CELL_COUNTER;
}

/* A row is [table, labels, attributes]. All before the attributes is its key. */
static struct buffer encode_key(struct rows *rows, const struct table *table,
                                const char *const *labels)
{
    struct buffer out = BUFFER_OVER(rows->scratch);
    size_t count = shape_label_count(table->shape);
    while (count > 0 && !labels[count - 1])
        count--;
    pack_array(&out, 3);
    pack_uint(&out, table->id);
    pack_array(&out, count);
    for (size_t i = 0; i < count; i++)
        pack_text(&out, labels[i]);
    return out;
}

static void pack_pair(struct buffer *out, const char *key, const char *text)
{
    pack_text(out, key);
    pack_text(out, text);
}

/* Returns the row's width: one of another kind than its table's has only the first value. */
static size_t encode_attributes(struct buffer *out, const struct table *table,
                                const struct row_request *request)
{
    bool own_kind = request->kind != table->shape->values[0].kind;
    bool narrow = own_kind && shape_value_count(table->shape) > 1;
    pack_map(out,
             (size_t)own_kind + narrow + (request->unit != UNIT_COUNT) + (request->within != NULL));
    if (own_kind)
        pack_pair(out, "kind", kind_names[request->kind]);
    if (request->unit != UNIT_COUNT)
        pack_pair(out, "unit", unit_names[request->unit]);
    if (request->within)
        pack_pair(out, "within", request->within);
    if (narrow) {
        pack_text(out, "width");
        pack_uint(out, 1);
    }
    return narrow ? 1 : shape_value_count(table->shape);
}

static struct row *append_row(struct rows *rows, struct cells *cells, const struct table *table,
                              const struct buffer *encoded, enum kind kind, size_t width)
{
    struct row *row =
        cells_reserve(cells, width) ? allocate(rows, sizeof *row + encoded->size) : NULL;
    if (!row)
        return NULL;
    *row = (struct row){
        .cell = (uint32_t)cells->count, .size = (uint16_t)encoded->size, .width = (uint8_t)width};
    memcpy(row->encoded, encoded->data, encoded->size);
    for (size_t i = 0; i < width; i++)
        cells_add(cells, behaviour_of(table, i == 0 ? kind : table->shape->values[i].kind));
    *(rows->last ? &rows->last->next : &rows->first) = row;
    return rows->last = row;
}

const struct row *rows_row(struct rows *rows, struct cells *cells, struct table *table,
                           const struct row_request *request)
{
    struct buffer encoded = encode_key(rows, table, request->labels);
    uint32_t hash = hash_bytes(encoded.data, encoded.size) | 1U << 31; /* 0 is an overflow row's */
    struct row **bucket = &rows->buckets[hash & (rows->bucket_count - 1)], *row;
    for (row = *bucket; row; row = row->collision)
        if (row->hash == hash && row->size > encoded.size &&
            memcmp(row->encoded, encoded.data, encoded.size) == 0)
            return row;

    bool limited = table->id != TABLE_PROCESS;
    size_t width = encode_attributes(&encoded, table, request);
    if (table->id != TABLE_OVERFLOW && (!limited || rows->count < ROW_LIMIT))
        row = append_row(rows, cells, table, &encoded, request->kind, width);
    if (!row) {
        rows_mark(rows, table, &table->overflowed);
        return table->overflow;
    }
    row->hash = hash;
    row->collision = *bucket;
    *bucket = row;
    rows->count += limited;
    if (rows->count > rows->bucket_count)
        grow_buckets(rows);
    return row;
}

/* The overflow row is made with its table, since it is needed when nothing can be made. */
static struct table *add_table(struct rows *rows, struct cells *cells, const struct shape *shape,
                               const char *name)
{
    if (rows->table_count == COUNT_OF(rows->tables))
        return NULL;
    size_t size = strnlen(name, NAME_LIMIT) + 1;
    struct table *table = allocate(rows, sizeof *table + size);
    if (!table)
        return NULL;
    *table = (struct table){.shape = shape,
                            .id = (uint32_t)rows->table_count,
                            .hash = hash_bytes(name, size - 1),
                            .has_total = true};
    snprintf(table->name, size, "%s", name);

    const char *labels[COLUMN_LIMIT] = {NULL};
    labels[shape->labels[0].type == LABEL_STACK] = "(overflow)";
    struct buffer encoded = encode_key(rows, table, labels);
    pack_map(&encoded, 1);
    pack_text(&encoded, "overflow");
    pack_bool(&encoded, true);
    table->overflow =
        append_row(rows, cells, table, &encoded, shape->values[0].kind, shape_value_count(shape));
    if (!table->overflow)
        return NULL;
    table->revision = ++rows->revision;
    return rows->tables[rows->table_count++] = table;
}

void rows_init(struct rows *rows, struct cells *cells)
{
    rows->buckets = rows->first_buckets;
    rows->bucket_count = COUNT_OF(rows->first_buckets);
    rows->spare = rows->first_chunk;
    rows->spare_size = sizeof rows->first_chunk;
    for (size_t i = 0; i < BUILTINS; i++)
        add_table(rows, cells, &builtin_shapes[i], builtin_shapes[i].name);
}

bool table_name_is_reserved(const char *name)
{
    for (size_t i = 0; i < BUILTINS; i++)
        if (strcmp(name, builtin_shapes[i].name) == 0)
            return true;
    return strncmp(name, "jittop.", strlen("jittop.")) == 0;
}

struct table *rows_find_table(const struct rows *rows, const char *name)
{
    uint32_t hash = hash_bytes(name, strnlen(name, NAME_LIMIT));
    for (size_t i = 0; i < rows->table_count; i++)
        if (rows->tables[i]->hash == hash && strncmp(rows->tables[i]->name, name, NAME_LIMIT) == 0)
            return rows->tables[i];
    return NULL;
}

/* Replaces a name by a copy that lasts. */
static bool keep_name(struct rows *rows, const char **name)
{
    size_t size = strnlen(*name, NAME_LIMIT) + 1;
    char *copy = allocate(rows, size);
    if (copy)
        snprintf(copy, size, "%s", *name);
    *name = copy;
    return copy != NULL;
}

struct table *rows_add_table(struct rows *rows, struct cells *cells, const struct shape *shape)
{
    struct shape *kept = allocate(rows, sizeof *kept);
    if (!kept)
        return NULL;
    *kept = *shape;
    for (size_t i = 0; i < COLUMN_LIMIT; i++)
        if ((kept->labels[i].name && !keep_name(rows, &kept->labels[i].name)) ||
            (kept->values[i].name && !keep_name(rows, &kept->values[i].name)))
            return NULL;
    kept->name = NULL; /* the table has its own copy */
    return add_table(rows, cells, kept, shape->name);
}

struct table *rows_table(struct rows *rows, struct cells *cells, const char *name, enum kind kind)
{
    if (table_name_is_reserved(name)) {
        snprintf(rows->scratch, sizeof rows->scratch, OWN_PREFIX "%.*s", NAME_LIMIT, name);
        name = rows->scratch;
    }
    struct table *table = rows_find_table(rows, name);
    if (!table)
        table = add_table(rows, cells, &own_shapes[kind], name);
    return table ? table : rows->tables[TABLE_OVERFLOW];
}

void rows_mark(struct rows *rows, struct table *table, bool *flag)
{
    if (!*flag)
        table->revision = ++rows->revision;
    *flag = true;
}

void rows_write_table(const struct table *table, struct buffer *out)
{
    const struct shape *shape = table->shape;
    frame_begin(out, "table");
    put_uint(out, "id", table->id);
    put_text(out, "name", table->name);
    put_flag(out, "overflowed", table->overflowed);
    put_flag(out, "no_total", !table->has_total);
    put_key(out, "labels");
    pack_array(out, shape_label_count(shape));
    for (const struct label_column *label = shape->labels;
         label < shape->labels + shape_label_count(shape); label++) {
        pack_map(out, 2);
        pack_pair(out, "name", label->name);
        pack_pair(out, "type", label_type_names[label->type]);
    }
    put_key(out, "values");
    pack_array(out, shape_value_count(shape));
    for (const struct value_column *value = shape->values;
         value < shape->values + shape_value_count(shape); value++) {
        pack_map(out, 4);
        pack_pair(out, "name", value->name);
        pack_pair(out, "kind", kind_names[value->kind]);
        pack_pair(out, "unit", unit_names[value->unit]);
        pack_text(out, "absent");
        pack_bool(out, table->id == TABLE_CODE && value == &shape->values[CODE_LIVE] &&
                           !table->knows_live);
    }
    frame_end(out);
}
