#include "tui/model/session.h"

#include "tui/model/decode.h"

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
    struct process **found = bsearch(&stream, session->processes.items, session->processes.count,
                                     sizeof *found, by_stream);
    return found ? *found : NULL;
}

struct process *session_open(struct session *session, const struct stream_info *stream)
{
    if (stream->id <= session->last_stream)
        return session_find(session, stream->id);
    struct process *process = process_create(stream->id);
    process->pid = stream->pid;
    process->is_seen_from_start = stream->is_seen_from_start;
    session->last_stream = stream->id;
    return PUSH(session->processes) = process;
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
            if (old->state == STATE_ENDED && apart < MILLISECOND &&
                old->row_count <= process->row_count && old->command &&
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
    decode_frame(process, frame);
    if (!had_sample && process->sample_count > 0)
        succeed_earlier_stream(session, process);
}

void session_end(struct session *session, const struct stream_info *stream, enum state state,
                 const char *error)
{
    struct process *process = session_open(session, stream);
    if (process)
        decode_end(process, state, error ? xasprintf("%s", error) : NULL);
}

void session_cut(struct session *session)
{
    for (size_t i = 0; i < session->processes.count; i++) {
        struct process *process = session->processes.items[i];
        process->is_cut |= process->state == STATE_LIVE;
        decode_end(process, STATE_LOST, NULL);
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
    *session = (struct session){0};
}
