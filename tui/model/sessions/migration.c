#include "tui/model/sessions/migration.h"

#include "tui/model/sample.h"

/* Level 2 spelt the measure of a rule that selects rows "selected growth", and so on. The frame is
 * amended where it was unpacked. */
static void respell_measure(const struct frame *frame)
{
    static const char prefix[] = "selected ";
    const uint32_t length = sizeof prefix - 1;
    msgpack_object *measure = (msgpack_object *)get(frame->map, "measure");
    if (measure->type == MSGPACK_OBJECT_STR && measure->via.str.size > length &&
        memcmp(measure->via.str.ptr, prefix, length) == 0)
        measure->via.str =
            (msgpack_object_str){measure->via.str.size - length, measure->via.str.ptr + length};
}

/* Level 1 did not say what a forked child began with, so its first sample stands in. */
static void infer_inheritance(const struct session *session, struct process *process)
{
    const struct process *parent = session_parent(session, process);
    for (size_t i = 0; parent && strcmp(parent->vm, process->vm) == 0 && i < process->cells.count;
         i++) {
        const struct cell *cell = &process->cells.items[i];
        const struct table *table = process->tables.items[cell->table];
        if (!table_has(table, TRAIT_ALWAYS_FRESH) &&
            (cell->kind != KIND_COUNTER || table_has(table, TRAIT_INHERITED)))
            sample_set_inherited(process, i, cell->value);
    }
}

/* Level 1 could not call a table complete. It counted exits if it explained them and had no note.
 */
static void infer_completeness(struct process *process)
{
    struct table *exits = process->tables.items[TABLE_EXITS];
    exits->is_complete |= exits->source == SOURCE_AGENT && process_explains(process, exits) &&
                          !process_note(process, exits->shape.name);
}

void migration_apply(struct session *session, const struct stream_info *stream,
                     const struct frame *frame)
{
    if (frame_is(frame, "rule"))
        respell_measure(frame);
    session_apply(session, stream, frame);
    struct process *process = frame_is(frame, "sample") ? session_find(session, stream->id) : NULL;
    const struct source *agent = process ? &process->transport.sources[SOURCE_AGENT] : NULL;
    if (!agent || agent->level >= 2)
        return;
    if (agent->sample_count == 1 && process->sample_count == 1 && agent->state == STATE_LIVE)
        infer_inheritance(session, process);
    infer_completeness(process);
}
