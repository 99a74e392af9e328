#include "tui/model/decode.h"

#include "tui/model/sample.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* An agent's limits, with room for the rows and tables that it adds itself. */
enum {
    MOST_TABLES = 2 * TABLE_LIMIT,
    MOST_ROWS = ROW_LIMIT + DECLARATION_LIMIT + 2 * MOST_TABLES,
    MOST_CELLS = 4 * ROW_LIMIT
};

/* Each takes one kind of frame, and returns NULL or what is wrong with it. */
typedef const char *decoder(struct process *process, const msgpack_object *frame);

char *copy_text(const msgpack_object *map, const char *key)
{
    char text[TEXT_ROOM];
    const msgpack_object *field = get(map, key);
    if (field->type != MSGPACK_OBJECT_STR)
        return NULL;
    text_repair(text, field->via.str.ptr, field->via.str.size);
    return xstrdup(text);
}

static uint32_t intern(struct process *process, const msgpack_object *object)
{
    char text[TEXT_ROOM];
    if (object->type != MSGPACK_OBJECT_STR)
        return 0;
    text_repair(text, object->via.str.ptr, object->via.str.size);
    return texts_intern(&process->texts, text);
}

static const char *intern_field(struct process *process, const msgpack_object *map, const char *key)
{
    return texts_get(&process->texts, intern(process, get(map, key)));
}

static const char *decode_hello(struct process *process, const msgpack_object *frame)
{
    uint64_t protocol = get_uint(frame, "protocol"), pid = get_uint(frame, "pid");
    if (protocol > PROTOCOL_VERSION) {
        decode_end(process, STATE_LOST,
                   xasprintf("its agent speaks protocol %" PRIu64
                             ", which is newer than this jittop's %d; upgrade jittop",
                             protocol, PROTOCOL_VERSION));
        return NULL;
    }
    if (process->vm || !protocol)
        return "it is a second hello, or one without a protocol";
    const char *vm = intern_field(process, frame, "vm"),
               *command = intern_field(process, frame, "command");
    process->vm = vm ? vm : "";
    process->command = command ? command : "";
    /* A pid that is known already is the one outside the process's namespace. */
    if (!process->pid || process->pid == pid) {
        process->pid = pid;
        process->parent = get_uint(frame, "parent");
    }
    process->started = smaller(get_uint(frame, "started"), INT64_MAX);
    process->wall = get_uint(frame, "wall");
    return NULL;
}

static enum kind kind_in(const msgpack_object *map, enum kind otherwise)
{
    /* Of a kind that came after our time we know only the value, as of a gauge. */
    bool is_given = get(map, "kind")->type != MSGPACK_OBJECT_NIL;
    return (enum kind)get_choice(map, "kind", kind_names, KIND_RATIO,
                                 is_given ? KIND_GAUGE : otherwise);
}

static enum unit unit_in(const msgpack_object *map, enum unit otherwise)
{
    return (enum unit)get_choice(map, "unit", unit_names, UNITS, otherwise);
}

/* A built-in table has its columns already, and a newer agent may have appended some. */
static const char *declare_columns(struct process *process, struct table *table,
                                   const msgpack_object *frame)
{
    msgpack_object_array labels = get_array(frame, "labels"), values = get_array(frame, "values");
    if (labels.size == 0 || values.size == 0 || labels.size > COLUMN_LIMIT ||
        values.size > COLUMN_LIMIT)
        return "a table needs 1 to 16 labels and values";
    for (size_t i = 0; i < labels.size; i++) {
        const char *name = intern_field(process, &labels.ptr[i], "name");
        if (!name || (i < table->label_count && strcmp(name, table->labels[i].name) != 0))
            return "a label column has the wrong name";
        if (i == table->label_count)
            table->labels[table->label_count++] = (struct label_column){
                name, (enum label_type)get_choice(&labels.ptr[i], "type", label_type_names,
                                                  LABEL_TYPES, LABEL_TEXT)};
    }
    for (size_t i = 0; i < values.size; i++) {
        const char *name = intern_field(process, &values.ptr[i], "name");
        if (!name || (i < table->value_count && strcmp(name, table->values[i].name) != 0))
            return "a value column has the wrong name";
        if (i >= table->value_count)
            table->values[i] = (struct value_column){name, kind_in(&values.ptr[i], KIND_COUNTER),
                                                     unit_in(&values.ptr[i], UNIT_COUNT)};
    }
    table->value_count = values.size;
    return NULL;
}

static const char *decode_table(struct process *process, const msgpack_object *frame)
{
    uint64_t id = get_uint(frame, "id");
    if (id >= MOST_TABLES)
        return "a table's id is too large";
    EXTEND(process->declared, id + 1);
    struct table *table = process->declared.items[id];
    if (!table) {
        const char *name = intern_field(process, frame, "name"), *problem;
        if (!name)
            return "a table has no name";
        table = process_table(process, name);
        if (!table || table->is_declared)
            table = process_add_table(process, name);
        if ((problem = declare_columns(process, table, frame)))
            return problem;
        table->is_declared = true;
        process->declared.items[id] = table;
    }
    msgpack_object_array values = get_array(frame, "values");
    for (size_t i = 0; i < smaller(values.size, table->value_count); i++)
        table->is_value_absent[i] = i > 0 && get_flag(&values.ptr[i], "absent");
    table->overflowed = get_flag(frame, "overflowed");
    return NULL;
}

static void add_row(struct process *process, struct table *table, struct row row,
                    const uint32_t *labels)
{
    size_t size = row.label_count * sizeof *labels;
    row.labels = size ? memcpy(arena_allocate(&process->arena, size), labels, size) : NULL;
    for (size_t i = 0; i < row.label_count; i++)
        table->is_label_used[i] |= labels[i] && !row.is_overflow;
    bool is_named = table->index == TABLE_COUNTERS || table->index == TABLE_TIMERS ||
                    table->index == TABLE_PROCESS || table->index == TABLE_RECOMPILATIONS;
    if (is_named && row_label_id(&row, 0) && !row.is_overflow)
        map_put(&process->rows_by_name, table->index, labels[0], (uint32_t)table->rows.count);
    PUSH(table->rows) = row;
    process->row_count++;
}

static const char *decode_row(struct process *process, msgpack_object_array parts)
{
    static const msgpack_object no_attributes;
    if (parts.size < 2 || parts.ptr[0].type != MSGPACK_OBJECT_POSITIVE_INTEGER ||
        parts.ptr[1].type != MSGPACK_OBJECT_ARRAY)
        return "a row is not [table, labels, attributes]";
    uint64_t id = parts.ptr[0].via.u64;
    struct table *table = id < process->declared.count ? process->declared.items[id] : NULL;
    if (!table)
        return "a row's table is not declared";
    if (process->row_count >= MOST_ROWS || process->cells.count >= MOST_CELLS)
        return "it goes past the limit of 1,000,000 rows";

    const msgpack_object *attributes = parts.size > 2 ? &parts.ptr[2] : &no_attributes;
    uint64_t width = get_uint(attributes, "width");
    struct row row = {
        .cell = (uint32_t)process->cells.count,
        .within = intern(process, get(attributes, "within")),
        .label_count = (uint8_t)smaller(parts.ptr[1].via.array.size, table->label_count),
        .width = (uint8_t)smaller(width ? width : COLUMN_LIMIT, table->value_count),
        .kind = (uint8_t)kind_in(attributes, table->values[0].kind),
        .unit = (uint8_t)unit_in(attributes, table->values[0].unit),
        .is_overflow = get_flag(attributes, "overflow"),
    };
    for (size_t i = 0; i < row.width; i++)
        PUSH(process->cells) =
            (struct cell){.row = (uint32_t)table->rows.count,
                          .table = (uint16_t)table->index,
                          .kind = i == 0 ? row.kind : (uint8_t)table->values[i].kind};
    uint32_t labels[COLUMN_LIMIT];
    for (size_t i = 0; i < row.label_count; i++)
        labels[i] = intern(process, &parts.ptr[1].via.array.ptr[i]);
    add_row(process, table, row, labels);
    return NULL;
}

static const char *decode_rows(struct process *process, const msgpack_object *frame)
{
    msgpack_object_array rows = get_array(frame, "rows");
    const char *problem = NULL;
    for (size_t i = 0; i < rows.size && !problem; i++)
        problem = decode_row(process, rows.ptr[i].type == MSGPACK_OBJECT_ARRAY
                                          ? rows.ptr[i].via.array
                                          : (msgpack_object_array){0});
    return problem;
}

static const char *decode_cells(struct process *process, const msgpack_object *frame)
{
    msgpack_object_array pairs = get_array(frame, "cells");
    if (pairs.size % 2 != 0)
        return "its cells are not pairs";
    for (size_t i = 0, next = 0; i < pairs.size; i += 2) {
        const msgpack_object *gap = &pairs.ptr[i], *delta = gap + 1;
        if (gap->type != MSGPACK_OBJECT_POSITIVE_INTEGER ||
            (delta->type != MSGPACK_OBJECT_POSITIVE_INTEGER &&
             delta->type != MSGPACK_OBJECT_NEGATIVE_INTEGER))
            return "a change is not two integers";
        if (gap->via.u64 >= process->cells.count - next)
            return "it changes a cell that no row has";
        next += gap->via.u64;
        sample_add(process, next++, delta->via.u64);
    }
    return NULL;
}

static const char *decode_baselines(struct process *process, const msgpack_object *frame)
{
    msgpack_object_array values = get_array(frame, "values");
    uint64_t first = get_uint(frame, "first");
    if (first > process->cells.count || values.size > process->cells.count - first)
        return "it has a baseline for a cell that no row has";
    for (size_t i = 0; i < values.size; i++) {
        if (values.ptr[i].type != MSGPACK_OBJECT_POSITIVE_INTEGER)
            return "a baseline is not a count";
        process->cells.items[first + i].baseline = values.ptr[i].via.u64;
    }
    process->has_new_baselines = true;
    return NULL;
}

static const char *decode_sample(struct process *process, const msgpack_object *frame)
{
    struct sample sample = {get_uint(frame, "time"), get_uint(frame, "taken"),
                            get_uint(frame, "reset"), get_flag(frame, "last")};
    if (sample.time == 0 || sample.time > INT64_MAX)
        return "a sample has no time";
    sample_commit(process, &sample);
    return NULL;
}

static const char *const too_many_declarations = "it goes past the limit on descriptions and rules";

static const char *decode_describe(struct process *process, const msgpack_object *frame)
{
    uint32_t table = intern(process, get(frame, "table")),
             name = intern(process, get(frame, "name"));
    uint32_t index = map_get(&process->described, table, name);
    if (index == NONE) {
        if ((index = (uint32_t)process->descriptions.count) >= DECLARATION_LIMIT)
            return too_many_declarations;
        map_put(&process->described, table, name, index);
        EXTEND(process->descriptions, index + 1U);
    }
    replace(&process->descriptions.items[index].help, copy_text(frame, "help"));
    process->descriptions.items[index].unit = unit_in(frame, UNIT_COUNT);
    return NULL;
}

static const char *decode_ratio(struct process *process, const msgpack_object *frame)
{
    struct table *table = process->tables.items[TABLE_COUNTERS];
    uint32_t name = intern(process, get(frame, "name"));
    struct ratio ratio = {intern(process, get(frame, "numerator")),
                          intern(process, get(frame, "denominator"))};
    uint32_t index = map_get(&process->rows_by_name, TABLE_COUNTERS, name);
    if (!name)
        return "a ratio has no name";
    if (index != NONE) {
        if (table->rows.items[index].kind == KIND_RATIO)
            process->ratios.items[table->rows.items[index].cell] = ratio;
        return NULL;
    }
    if (process->ratios.count >= DECLARATION_LIMIT)
        return too_many_declarations;
    add_row(
        process, table,
        (struct row){.cell = (uint32_t)process->ratios.count, .label_count = 1, .kind = KIND_RATIO},
        &name);
    PUSH(process->ratios) = ratio;
    return NULL;
}

static const char *decode_note(struct process *process, const msgpack_object *frame)
{
    const char *table = intern_field(process, frame, "table");
    size_t i = 0;
    while (i < process->notes.count && process->notes.items[i].table != table)
        i++;
    if (i >= MOST_TABLES)
        return NULL; /* more notes than there can be tables */
    EXTEND(process->notes, i + 1);
    process->notes.items[i].table = table;
    replace(&process->notes.items[i].text, copy_text(frame, "text"));
    return NULL;
}

static uint64_t duration_in(const msgpack_object *map, const char *key, uint64_t otherwise)
{
    const double years = 1e9;
    double seconds = get_real(map, key);
    return seconds >= 1e-9 ? (uint64_t)((seconds < years ? seconds : years) * (double)SECOND)
                           : otherwise;
}

static const char *decode_rule(struct process *process, const msgpack_object *frame)
{
    static const char *const needed[] = {"id", "table", "message"};
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (get(frame, needed[i])->type != MSGPACK_OBJECT_STR)
            return "a rule lacks its id, table or message";
    size_t measure = get_choice(frame, "measure", measure_names, MEASURES, MEASURES);
    if (measure >= MEASURE_SHARE)
        return NULL; /* one that only a newer viewer can judge */
    struct rule rule = {
        .id = copy_text(frame, "id"),
        .table = copy_text(frame, "table"),
        .row = copy_text(frame, "row"),
        .message = copy_text(frame, "message"),
        .advice = copy_text(frame, "advice"),
        .measure = (enum measure)measure,
        .limit = get_real(frame, "limit"),
        .min_denominator = get_real(frame, "min_denominator"),
        .window = duration_in(frame, "window", 10 * SECOND),
        .warm_up = duration_in(frame, "warm_up", 0),
        .is_below = get_flag(frame, "below"),
        .is_total = get_flag(frame, "total"),
    };
    return findings_add_rule(&process->findings, rule) ? NULL : too_many_declarations;
}

static const char *decode_error(struct process *process, const msgpack_object *frame)
{
    char *message = copy_text(frame, "message");
    decode_end(process, STATE_LOST,
               message ? message : xasprintf("its agent closed the connection"));
    return NULL;
}

static const struct {
    const char *type;
    decoder *decode;
    bool needs_hello;
} decoders[] = {
    {"cells", decode_cells, true},         {"sample", decode_sample, true},
    {"rows", decode_rows, true},           {"table", decode_table, true},
    {"baselines", decode_baselines, true}, {"describe", decode_describe, true},
    {"ratio", decode_ratio, true},         {"note", decode_note, true},
    {"rule", decode_rule, true},           {"hello", decode_hello, false},
    {"error", decode_error, false},
};

void decode_frame(struct process *process, const struct frame *frame)
{
    for (size_t i = 0; i < COUNT_OF(decoders) && process->state == STATE_LIVE; i++) {
        if (!frame_is(frame, decoders[i].type))
            continue;
        const char *problem = decoders[i].needs_hello && !process->vm
                                  ? "it comes before the hello"
                                  : decoders[i].decode(process, frame->map);
        if (problem)
            decode_end(process, STATE_LOST,
                       xasprintf("a \"%s\" frame is malformed: %s", decoders[i].type, problem));
        return;
    }
}

void decode_end(struct process *process, enum state state, char *error)
{
    if (process->state != STATE_LIVE) {
        free(error);
        return;
    }
    process->state = state;
    process->error = error;
}
