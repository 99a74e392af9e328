#include "tui/model/session.h"

#include "tui/model/frames/decode.h"
#include "tui/model/frames/ownership.h"
#include "tui/model/sample.h"

#include <stdlib.h>
#include <string.h>

static int by_stream(const void *key, const void *item)
{
    uint64_t a = *(const uint64_t *)key, b = (*(struct process *const *)item)->stream;
    return (a > b) - (a < b);
}

struct process *session_find(const struct session *session, uint64_t stream)
{
    if (session->processes.count == 0)
        return NULL;
    uint32_t distance = map_get(&session->joined, (uint32_t)(stream >> 32), (uint32_t)stream);
    stream -= distance == NONE ? 0 : distance;
    struct process **found = bsearch(&stream, session->processes.items, session->processes.count,
                                     sizeof *found, by_stream);
    return found ? *found : NULL;
}

static enum source_kind kind_of(const struct process *process, uint64_t stream)
{
    return process->sources[SOURCE_PROBE].stream == stream ? SOURCE_PROBE : SOURCE_AGENT;
}

const struct source *session_source(const struct session *session, uint64_t stream)
{
    const struct process *process = session_find(session, stream);
    const struct source *source = process ? &process->sources[kind_of(process, stream)] : NULL;
    return source && source->stream == stream ? source : NULL;
}

/* The latest process of the stream's pid, if it runs and lacks a stream of this kind. A probe also
 * takes the place of one that the viewer has left, as it does to start or stop sampling. */
static struct process *process_to_join(const struct session *session,
                                       const struct stream_info *stream, enum source_kind kind)
{
    size_t end = stream->pid ? session->processes.count : 0;
    while (end > 0 && session->processes.items[end - 1]->pid != stream->pid)
        end--;
    struct process *process = end > 0 ? session->processes.items[end - 1] : NULL;
    if (!process || stream->id - process->stream >= NONE)
        return NULL;
    if (kind == SOURCE_PROBE && process->sources[kind].state == STATE_DETACHED)
        process_retire_probe(process);
    return process->state == STATE_LIVE && !process->sources[kind].stream ? process : NULL;
}

struct process *session_open(struct session *session, const struct stream_info *stream)
{
    if (stream->id <= session->last_stream)
        return session_source(session, stream->id) ? session_find(session, stream->id) : NULL;
    enum source_kind kind = stream->is_probe ? SOURCE_PROBE : SOURCE_AGENT;
    struct process *process = process_to_join(session, stream, kind);
    if (process)
        map_put(&session->joined, (uint32_t)(stream->id >> 32), (uint32_t)stream->id,
                (uint32_t)(stream->id - process->stream));
    else
        PUSH(session->processes) = process = process_create(stream->id);
    process->pid = stream->pid;
    process->store.own = session->own;
    process->sources[kind].stream = session->last_stream = stream->id;
    process->sources[kind].is_seen_from_start = stream->is_seen_from_start;
    return process;
}

const struct process *session_parent(const struct session *session, const struct process *process)
{
    for (size_t i = session->processes.count; process->parent && i-- > 0;) {
        const struct process *elder = session->processes.items[i];
        if (elder->pid == process->parent && elder != process && elder->sample_count > 0)
            return elder;
    }
    return NULL;
}

/* An agent of level 1 does not say what a forked child began with, so its first sample stands in.
 */
static void infer_inheritance(const struct session *session, struct process *process)
{
    const struct source *agent = &process->sources[SOURCE_AGENT];
    const struct process *parent =
        agent->level < 2 && agent->sample_count == 1 && agent->state == STATE_LIVE
            ? session_parent(session, process)
            : NULL;
    for (size_t i = 0; parent && strcmp(parent->vm, process->vm) == 0 && i < process->cells.count;
         i++) {
        const struct cell *cell = &process->cells.items[i];
        const struct table *table = process->tables.items[cell->table];
        if (!table_has(table, TRAIT_ALWAYS_FRESH) &&
            (cell->kind != KIND_COUNTER || table_has(table, TRAIT_INHERITED)))
            sample_set_inherited(process, i, cell->value);
    }
}

/* An agent that is stopped and started again goes on counting, so its new stream has it all.
 * After an exec it is a new agent, and both streams stay. */
static void succeed_earlier_stream(struct session *session, const struct process *process)
{
    for (size_t i = session->processes.count; i-- > 0;) {
        struct process *old = session->processes.items[i];
        uint64_t apart = time_between(old->started, process->started) +
                         time_between(process->started, old->started);
        if (old->stream < process->stream && old->pid == process->pid) {
            old->was_replaced = true;
            const struct source *agent = &old->sources[SOURCE_AGENT];
            if (agent->stream && old->state == STATE_ENDED && apart < MILLISECOND &&
                agent->row_count <= process->sources[SOURCE_AGENT].row_count && old->command &&
                strcmp(old->command, process->command) == 0)
                session_drop(session, i);
            return;
        }
    }
}

void session_apply(struct session *session, const struct stream_info *stream,
                   const struct frame *frame)
{
    struct process *process = session_open(session, stream);
    if (!process)
        return;
    bool had_sample = process->sample_count > 0;
    decode_frame(process, kind_of(process, stream->id), frame);
    if (!had_sample && process->sample_count > 0) {
        infer_inheritance(session, process);
        succeed_earlier_stream(session, process);
    }
}

void session_end(struct session *session, const struct stream_info *stream, enum state state,
                 const char *error)
{
    struct process *process = session_open(session, stream);
    if (process)
        decode_end(process, kind_of(process, stream->id), state,
                   error ? xasprintf("%s", error) : NULL);
}

void session_cut(struct session *session)
{
    for (size_t i = 0; i < session->processes.count; i++) {
        struct process *process = session->processes.items[i];
        process->is_cut |= process->state == STATE_LIVE;
        for (enum source_kind kind = 0; kind < SOURCES; kind++)
            if (process->sources[kind].stream)
                decode_end(process, kind, STATE_LOST, NULL);
    }
}

void session_drop(struct session *session, size_t index)
{
    process_destroy(session->processes.items[index]);
    REMOVE(session->processes, index);
}

void session_free(struct session *session)
{
    for (size_t i = 0; i < session->processes.count; i++)
        process_destroy(session->processes.items[i]);
    free(session->processes.items);
    map_free(&session->joined);
    *session = (struct session){.own = session->own};
}
