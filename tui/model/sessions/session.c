#include "tui/model/sessions/session.h"

#include "tui/model/frames/decode.h"
#include "tui/model/ownership.h"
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
    return process->transport.sources[SOURCE_PROBE].stream == stream ? SOURCE_PROBE : SOURCE_AGENT;
}

const struct source *session_source(const struct session *session, uint64_t stream)
{
    const struct process *process = session_find(session, stream);
    const struct source *source =
        process ? &process->transport.sources[kind_of(process, stream)] : NULL;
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
    if (kind == SOURCE_PROBE && process->transport.sources[kind].state == STATE_DETACHED)
        process_retire_probe(process);
    return process->state == STATE_LIVE && !process->transport.sources[kind].stream ? process
                                                                                    : NULL;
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
    process->transport.sources[kind].stream = session->last_stream = stream->id;
    process->transport.sources[kind].is_seen_from_start = stream->is_seen_from_start;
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

process_vector session_sampled(const struct session *session)
{
    process_vector all = {0};
    for (size_t i = 0; i < session->processes.count; i++)
        if (session->processes.items[i]->sample_count > 0)
            PUSH(all) = session->processes.items[i];
    if (session->ended.process)
        PUSH(all) = session->ended.process;
    return all;
}

/* The pid of the first ancestor that is not in the list. The depth is bounded, since a recording
 * can claim any parent. */
static uint64_t outside_ancestor(const process_vector *all, const struct map *by_pid,
                                 const struct process *process, const struct process **eldest)
{
    enum { DEEPEST = 64 };
    uint32_t parent;
    for (int depth = 0;
         depth < DEEPEST && (parent = map_get(by_pid, (uint32_t)process->parent, 0)) < all->count;
         depth++)
        process = all->items[parent];
    *eldest = process;
    return process->parent;
}

process_vector session_family(const struct session *session, const struct process *process)
{
    process_vector all = session_sampled(session), family = {0};
    struct map by_pid = {0};
    for (uint32_t i = 0; i < all.count; i++)
        if (all.items[i]->pid)
            map_put(&by_pid, (uint32_t)all.items[i]->pid, 0, i);
    const struct process *root, *other_root;
    uint64_t outside = outside_ancestor(&all, &by_pid, process, &root);
    PUSH(family) = root;
    for (size_t i = 0; i < all.count; i++) {
        bool is_sibling = outside_ancestor(&all, &by_pid, all.items[i], &other_root) == outside &&
                          outside > 1 && strcmp(other_root->command, root->command) == 0;
        if (all.items[i] != root && (other_root == root || is_sibling))
            PUSH(family) = all.items[i];
    }
    map_free(&by_pid);
    free(all.items);
    return family;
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
            old->was_replaced = apart < SECOND; /* otherwise the pid is merely in use again */
            const struct source *agent = &old->transport.sources[SOURCE_AGENT];
            if (agent->stream && old->state == STATE_ENDED && apart < MILLISECOND &&
                agent->row_count <= process->transport.sources[SOURCE_AGENT].row_count &&
                old->command && strcmp(old->command, process->command) == 0)
                session_drop(session, i);
            return;
        }
    }
}

static bool is_parent(const struct session *session, const struct process *process)
{
    for (size_t i = 0; i < session->processes.count; i++)
        if (session->processes.items[i]->parent == process->pid)
            return true;
    return false;
}

/* The latest ended processes stay, as far as they are few and small. So do the first process, by
 * which the others go, and any parent, whose children need it to tell what they inherited. */
static void fold_oldest_ended(struct session *session)
{
    enum { MOST_KEPT = 100, MOST_KEPT_SIZE = 200000 };
    size_t count = 0, size = 0;
    for (size_t i = session->processes.count; i-- > 1;) {
        const struct process *process = session->processes.items[i];
        if (process_is_running(process) ||
            (process->transport.sources[SOURCE_PROBE].sample_count > 0 &&
             process->transport.sources[SOURCE_PROBE].state == STATE_LIVE))
            continue;
        bool is_kept = count++ < MOST_KEPT && size < MOST_KEPT_SIZE;
        size += process->cells.count + process->store.stacks.count + process->code.item_count;
        if (is_kept || is_parent(session, process))
            continue;
        if (process->sample_count > 0 && !process->was_replaced)
            fold_add(&session->ended, process, session_parent(session, process) != NULL);
        session_drop(session, i);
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
        succeed_earlier_stream(session, process);
        if (session->folds_ended)
            fold_oldest_ended(session);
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
            if (process->transport.sources[kind].stream)
                decode_end(process, kind, STATE_LOST, NULL);
    }
}

void session_mark(struct session *session, bool is_marked)
{
    void (*change)(struct process * process) = is_marked ? process_mark : process_unmark;
    for (size_t i = 0; i < session->processes.count; i++)
        change(session->processes.items[i]);
    if (session->ended.process)
        change(session->ended.process);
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
    fold_free(&session->ended);
    free(session->processes.items);
    map_free(&session->joined);
    *session = (struct session){.own = session->own, .folds_ended = session->folds_ended};
}
