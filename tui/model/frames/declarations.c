#include "tui/model/frames/declarations.h"

#include "tui/model/ownership.h"

static const char *const too_many_declarations = "it goes past the limit on descriptions and rules";

const char *decode_describe(const struct decoding *in, const msgpack_object *frame)
{
    struct process *process = in->process;
    uint32_t table = intern(process, get(frame, "table")),
             name = intern(process, get(frame, "name"));
    if (process->remarks.explanations.count >= SOURCES * (size_t)DECLARATION_LIMIT)
        return too_many_declarations;
    remarks_explain(&process->remarks, (struct explanation){table, name, copy_text(frame, "help"),
                                                            unit_in(frame, UNIT_COUNT)});
    return NULL;
}

/* Remembers that this stream has said something of the frame's table. */
static const char *mark_table(const struct decoding *in, const msgpack_object *frame,
                              struct map *marks)
{
    if (map_count(marks) >= SOURCES * (size_t)DECLARATION_LIMIT)
        return too_many_declarations;
    uint32_t table = intern(in->process, get(frame, "table"));
    if (table)
        map_put(marks, table, (uint32_t)in->source->stream, 0);
    return NULL;
}

const char *decode_complete(const struct decoding *in, const msgpack_object *frame)
{
    return mark_table(in, frame, &in->process->transport.completed);
}

const char *decode_lower_bound(const struct decoding *in, const msgpack_object *frame)
{
    return mark_table(in, frame, &in->process->transport.undercounted);
}

const char *decode_ratio(const struct decoding *in, const msgpack_object *frame)
{
    struct process *process = in->process;
    struct table *table = process->tables.items[TABLE_COUNTERS];
    uint32_t name = intern(process, get(frame, "name"));
    struct ratio ratio = {intern(process, get(frame, "numerator")),
                          intern(process, get(frame, "denominator"))};
    uint32_t index = map_get(&process->rows_by_name, TABLE_COUNTERS, name);
    if (!name)
        return "a ratio has no name";
    if (index != NONE && table->rows.items[index].source == in->kind) {
        if (table->rows.items[index].kind == KIND_RATIO)
            process->ratios.items[table->rows.items[index].cell] = ratio;
        return NULL;
    }
    if (process->ratios.count >= DECLARATION_LIMIT)
        return too_many_declarations;
    table_claim(process, table, in->kind);
    process_add_row(process, table,
                    (struct row){.cell = (uint32_t)process->ratios.count,
                                 .label_count = 1,
                                 .kind = KIND_RATIO,
                                 .source = (uint8_t)in->kind},
                    &name);
    PUSH(process->ratios) = ratio;
    return NULL;
}

/* The viewer adds a command to this frame: that of the hello, with the JIT's options put back. */
const char *decode_jit_options(const struct decoding *in, const msgpack_object *frame)
{
    const char *command = intern_field(in->process, frame, "command");
    in->process->jit_options = intern_field(in->process, frame, "patterns");
    in->process->command = command ? command : in->process->command;
    return NULL;
}

const char *decode_note(const struct decoding *in, const msgpack_object *frame)
{
    process_set_note(in->process, in->kind, intern_field(in->process, frame, "table"),
                     copy_text(frame, "text"));
    return NULL;
}

const char *decode_distortion(const struct decoding *in, const msgpack_object *frame)
{
    replace_text(&in->process->remarks.distortion, copy_text(frame, "text"));
    return NULL;
}

static uint64_t duration_in(const msgpack_object *map, const char *key, uint64_t otherwise)
{
    const double years = 1e9;
    double seconds = get_real(map, key);
    return seconds >= 1e-9 ? (uint64_t)((seconds < years ? seconds : years) * (double)SECOND)
                           : otherwise;
}

const char *decode_rule(const struct decoding *in, const msgpack_object *frame)
{
    static const char *const needed[] = {"id", "table", "message"};
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (get(frame, needed[i])->type != MSGPACK_OBJECT_STR)
            return "a rule lacks its id, table or message";
    const msgpack_object *select = get(frame, "select");
    size_t measure = get_choice(frame, "measure", measure_names, MEASURES, MEASURES);
    if (measure == MEASURES)
        return NULL; /* one that only a newer viewer can judge */
    struct rule rule = {
        .id = copy_text(frame, "id"),
        .table = copy_text(frame, "table"),
        .row = copy_text(frame, "row"),
        .message = copy_text(frame, "message"),
        .advice = copy_text(frame, "advice"),
        .by = copy_text(select, "by"),
        .hides = copy_text(select, "hides"),
        .where.text = copy_text(select, "where"),
        .cost.text = copy_text(select, "cost"),
        .blame.text = copy_text(select, "blame"),
        .min_share = get_real(frame, "min_share"),
        .measure = (enum measure)measure,
        .limit = get_real(frame, "limit"),
        .min_denominator = get_real(frame, "min_denominator"),
        .window = duration_in(frame, "window", 10 * SECOND),
        .warm_up = duration_in(frame, "warm_up", 0),
        .is_below = get_flag(frame, "below"),
        .is_total = get_flag(frame, "total"),
        .is_probes = in->kind == SOURCE_PROBE,
    };
    size_t position = rules_add(&in->process->findings.rules, &rule);
    rule_free(&rule);
    return position == SIZE_MAX ? too_many_declarations : NULL;
}
