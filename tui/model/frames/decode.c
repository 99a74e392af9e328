#include "tui/model/frames/decode.h"

#include "tui/model/frames/code_frames.h"
#include "tui/model/frames/declarations.h"
#include "tui/model/frames/stack_frames.h"
#include "tui/model/ownership.h"
#include "tui/model/rules/diagnosis.h"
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

static void identify(struct process *process, const msgpack_object *frame)
{
    const char *vm = intern_field(process, frame, "vm"),
               *command = intern_field(process, frame, "command");
    uint64_t pid = get_uint(frame, "pid");
    process->vm = vm ? vm : "";
    process->command = command ? command : "";
    /* A pid that is known already is the one outside the process's namespace. */
    if (!process->pid || process->pid == pid) {
        process->pid = pid;
        process->parent = get_uint(frame, "parent");
    }
    process->started = smaller(get_uint(frame, "started"), INT64_MAX);
    process->wall = get_uint(frame, "wall");
}

static const char *decode_hello(const struct decoding *in, const msgpack_object *frame)
{
    uint64_t protocol = get_uint(frame, "protocol");
    if (protocol > PROTOCOL_VERSION) {
        decode_end(in->process, in->kind, STATE_LOST,
                   xasprintf("its agent speaks protocol %" PRIu64
                             ", which is newer than this jittop's %d; upgrade jittop",
                             protocol, PROTOCOL_VERSION));
        return NULL;
    }
    if (in->source->has_hello || !protocol)
        return "it is a second hello, or one without a protocol";
    in->source->has_hello = true;
    in->source->level = get_uint(frame, "level");
    if (in->kind == process_main_source(in->process) || !in->process->vm)
        identify(in->process, frame);
    return NULL;
}

static enum kind kind_in(const msgpack_object *map, enum kind otherwise)
{
    /* A kind that is newer than this viewer is shown as a gauge. */
    bool is_given = get(map, "kind")->type != MSGPACK_OBJECT_NIL;
    return (enum kind)get_choice(map, "kind", kind_names, KIND_RATIO,
                                 is_given ? KIND_GAUGE : otherwise);
}

static const char *read_shape(struct process *process, const msgpack_object *frame,
                              struct shape *shape)
{
    msgpack_object_array labels = get_array(frame, "labels"), values = get_array(frame, "values");
    if (!(shape->name = intern_field(process, frame, "name")))
        return "a table has no name";
    if (labels.size == 0 || values.size == 0 || labels.size > COLUMN_LIMIT ||
        values.size > COLUMN_LIMIT)
        return "a table needs 1 to 16 labels and values";
    for (size_t i = 0; i < labels.size; i++)
        shape->labels[i] = (struct label_column){
            intern_field(process, &labels.ptr[i], "name"),
            (enum label_type)get_choice(&labels.ptr[i], "type", label_type_names, LABEL_TYPES,
                                        LABEL_TEXT)};
    for (size_t i = 0; i < values.size; i++)
        shape->values[i] = (struct value_column){intern_field(process, &values.ptr[i], "name"),
                                                 kind_in(&values.ptr[i], KIND_COUNTER),
                                                 unit_in(&values.ptr[i], UNIT_COUNT)};
    return shape_label_count(shape) < labels.size || shape_value_count(shape) < values.size
               ? "a column has no name"
               : NULL;
}

/* A table that is known already keeps its columns, and a newer agent may have appended some. */
static bool extend_columns(struct table *table, const struct shape *shape)
{
    size_t labels = shape_label_count(shape), values = shape_value_count(shape);
    for (size_t i = 0; i < smaller(labels, table->label_count); i++)
        if (!shape->labels[i].name ||
            strcmp(shape->labels[i].name, table->shape.labels[i].name) != 0)
            return false;
    for (size_t i = 0; i < smaller(values, table->value_count); i++)
        if (!shape->values[i].name ||
            strcmp(shape->values[i].name, table->shape.values[i].name) != 0)
            return false;
    for (; table->label_count < labels; table->label_count++)
        table->shape.labels[table->label_count] = shape->labels[table->label_count];
    for (; table->value_count < values; table->value_count++)
        table->shape.values[table->value_count] = shape->values[table->value_count];
    return true;
}

static bool is_declared(const struct source *source, const struct table *table)
{
    for (size_t i = 0; i < source->tables.count; i++)
        if (source->tables.items[i].table == table)
            return true;
    return false;
}

static const char *declare_table(const struct decoding *in, const msgpack_object *frame,
                                 struct declared_table *declared)
{
    struct shape shape = {0};
    const char *problem = read_shape(in->process, frame, &shape);
    if (problem)
        return problem;
    struct table *table = process_table(in->process, shape.name);
    bool is_new = !table || is_declared(in->source, table);
    if (!is_new && !extend_columns(table, &shape)) {
        if (!table_has(table, TRAIT_HOSTS_OWN))
            return "a column has the wrong name";
        is_new = true;
    }
    declared->table =
        is_new ? process_add_table(in->process, &shape, !get_flag(frame, "no_total")) : table;
    declared->label_count = shape_label_count(&shape);
    declared->value_count = shape_value_count(&shape);
    return NULL;
}

static const char *decode_table(const struct decoding *in, const msgpack_object *frame)
{
    uint64_t id = get_uint(frame, "id");
    if (id >= MOST_TABLES)
        return "a table's id is too large";
    EXTEND(in->source->tables, id + 1);
    struct declared_table *declared = &in->source->tables.items[id];
    const char *problem = declared->table ? NULL : declare_table(in, frame, declared);
    if (problem)
        return problem;
    msgpack_object_array values = get_array(frame, "values");
    for (size_t i = 0; i < smaller(values.size, declared->value_count); i++)
        declared->is_value_absent[i] = i > 0 && get_flag(&values.ptr[i], "absent");
    declared->overflowed = get_flag(frame, "overflowed");
    if (declared->overflowed)
        table_claim(in->process, declared->table, in->kind);
    return NULL;
}

/* Returns NULL if the stream has no table of this id. */
static struct declared_table *table_with_id(const struct source *source, uint64_t id)
{
    return id < source->tables.count && source->tables.items[id].table ? &source->tables.items[id]
                                                                       : NULL;
}

static const char *decode_row(const struct decoding *in, msgpack_object_array parts)
{
    static const msgpack_object no_attributes;
    struct process *process = in->process;
    if (parts.size < 2 || parts.ptr[0].type != MSGPACK_OBJECT_POSITIVE_INTEGER ||
        parts.ptr[1].type != MSGPACK_OBJECT_ARRAY)
        return "a row is not [table, labels, attributes]";
    const struct declared_table *declared = table_with_id(in->source, parts.ptr[0].via.u64);
    if (!declared)
        return "a row's table is not declared";
    if (in->source->row_count++ >= MOST_ROWS || in->source->cells.count >= MOST_CELLS)
        return "it goes past the limit of 1,000,000 rows";

    struct table *table = declared->table;
    const msgpack_object *attributes = parts.size > 2 ? &parts.ptr[2] : &no_attributes;
    uint64_t width = get_uint(attributes, "width");
    struct row row = {
        .within = intern(process, get(attributes, "within")),
        .label_count = (uint8_t)smaller(parts.ptr[1].via.array.size, table->label_count),
        .width = (uint8_t)smaller(width ? width : COLUMN_LIMIT, declared->value_count),
        .kind = (uint8_t)kind_in(attributes, table->shape.values[0].kind),
        .unit = (uint8_t)unit_in(attributes, table->shape.values[0].unit),
        .source = (uint8_t)in->kind,
        .is_overflow = get_flag(attributes, "overflow"),
    };
    uint32_t labels[COLUMN_LIMIT] = {0};
    for (size_t i = 0; i < row.label_count; i++) {
        const msgpack_object *label = &parts.ptr[1].via.array.ptr[i];
        labels[i] =
            table->stack_labels & LABEL(i) ? decode_stack_label(in, label) : intern(process, label);
        if (labels[i] == NONE && !row.is_overflow)
            return "a row's stack is not declared";
        labels[i] = labels[i] == NONE ? 0 : labels[i];
    }
    if (table->stack_labels) {
        finish_stack_labels(process, table, labels);
        row.label_count = (uint8_t)table->label_count;
    }
    for (size_t i = 0; i < row.width; i++)
        PUSH(in->source->cells) = (uint32_t)(process->cells.count + i);
    if (!row.is_overflow)
        table_claim(process, table, in->kind);
    process_add_row(process, table, row, labels);
    return NULL;
}

static const char *decode_rows(const struct decoding *in, const msgpack_object *frame)
{
    msgpack_object_array rows = get_array(frame, "rows");
    const char *problem = NULL;
    for (size_t i = 0; i < rows.size && !problem; i++)
        problem =
            decode_row(in, rows.ptr[i].type == MSGPACK_OBJECT_ARRAY ? rows.ptr[i].via.array
                                                                    : (msgpack_object_array){0});
    return problem;
}

static const char *decode_cells(const struct decoding *in, const msgpack_object *frame)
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
        if (gap->via.u64 >= in->source->cells.count - next)
            return "it changes a cell that no row has";
        next += gap->via.u64;
        sample_add(in->process, in->source, in->source->cells.items[next++], delta->via.u64);
    }
    return NULL;
}

/* Passes on a frame's `values`, which are for the cells from `first` on. */
static const char *decode_values(const struct decoding *in, const msgpack_object *frame,
                                 void (*set)(struct process *process, size_t cell, uint64_t value))
{
    msgpack_object_array values = get_array(frame, "values");
    uint64_t first = get_uint(frame, "first");
    if (first > in->source->cells.count || values.size > in->source->cells.count - first)
        return "it has a value for a cell that no row has";
    for (size_t i = 0; i < values.size; i++) {
        if (values.ptr[i].type != MSGPACK_OBJECT_POSITIVE_INTEGER)
            return "a value is not a count";
        set(in->process, in->source->cells.items[first + i], values.ptr[i].via.u64);
    }
    return NULL;
}

static const char *decode_baselines(const struct decoding *in, const msgpack_object *frame)
{
    return decode_values(in, frame, sample_set_baseline);
}

static const char *decode_inherited(const struct decoding *in, const msgpack_object *frame)
{
    return decode_values(in, frame, sample_set_inherited);
}

static const char *decode_taken(const struct decoding *in, const msgpack_object *frame)
{
    struct declared_table *declared = table_with_id(in->source, get_uint(frame, "table"));
    if (declared)
        declared->taken = get_uint(frame, "time");
    return NULL; /* a table that is newer than the definitions gets its time with the next sample */
}

static const char *decode_sample(const struct decoding *in, const msgpack_object *frame)
{
    struct sample sample = {in->kind, get_uint(frame, "time"), get_uint(frame, "taken"),
                            get_uint(frame, "reset"), get_flag(frame, "last")};
    if (sample.time == 0 || sample.time > INT64_MAX)
        return "a sample has no time";
    sample_commit(in->process, &sample);
    diagnose(in->process);
    if (sample.is_last)
        decode_end(in->process, in->kind, STATE_ENDED, NULL);
    return NULL;
}

static const char *decode_error(const struct decoding *in, const msgpack_object *frame)
{
    char *message = copy_text(frame, "message");
    decode_end(in->process, in->kind, STATE_LOST,
               message ? message : xasprintf("its agent closed the connection"));
    return NULL;
}

static const struct {
    const char *type;
    decoder *decode;
    bool needs_hello;
} decoders[] = {
    {"cells", decode_cells, true},
    {"sample", decode_sample, true},
    {"rows", decode_rows, true},
    {"stacks", decode_stacks, true},
    {"frames", decode_frames, true},
    {"functions", decode_functions, true},
    {"table", decode_table, true},
    {"baselines", decode_baselines, true},
    {"describe", decode_describe, true},
    {"ratio", decode_ratio, true},
    {"note", decode_note, true},
    {"rule", decode_rule, true},
    {"hello", decode_hello, false},
    {"error", decode_error, false},
    {"taken", decode_taken, true},
    {"complete", decode_complete, true},
    {"lower_bound", decode_lower_bound, true},
    {"jit_options", decode_jit_options, true},
    {"listing", decode_listing, true},
    {"listed", decode_listed, true},
    {"inherited", decode_inherited, true},
    {"distortion", decode_distortion, true},
};

void decode_frame(struct process *process, enum source_kind source, const struct frame *frame)
{
    const struct decoding in = {process, &process->transport.sources[source], source};
    for (size_t i = 0; i < COUNT_OF(decoders) && in.source->state == STATE_LIVE; i++) {
        if (!frame_is(frame, decoders[i].type))
            continue;
        const char *problem = decoders[i].needs_hello && !in.source->has_hello
                                  ? "it comes before the hello"
                                  : decoders[i].decode(&in, frame->map);
        if (problem)
            decode_end(process, source, STATE_LOST,
                       xasprintf("a \"%s\" frame is malformed: %s", decoders[i].type, problem));
        return;
    }
}

/* A process that has an agent outlives its probe, and only a note tells of the loss. */
void decode_end(struct process *process, enum source_kind source, enum state state, char *error)
{
    bool was_live = process->transport.sources[source].state == STATE_LIVE;
    if (was_live)
        process->transport.sources[source].state = state;
    if (was_live && source == process_main_source(process)) {
        process->state = state;
        process->error = error;
        return;
    }
    if (was_live && state == STATE_LOST && process->state == STATE_LIVE)
        process_set_note(process, source, builtin_shapes[TABLE_CPU].name,
                         xasprintf("CPU time is not being sampled: %s.",
                                   error ? error : "the probe ended without a word"));
    free(error);
}
