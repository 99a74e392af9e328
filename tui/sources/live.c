#include "tui/sources/live.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* A pause that has kept this much ends by itself. */
#define BACKLOG_LIMIT (UINT64_C(512) << 20)

struct connection {
    uv_pipe_t pipe;
    struct live *live;
    struct link link;
    struct stream_info stream;
    struct reader reader;
};

void live_init(struct live *live, struct events *events, uint64_t interval)
{
    *live = (struct live){.events = events, .interval = interval, .last_heard = clock_now()};
}

static void on_closed(uv_handle_t *pipe)
{
    struct connection *connection = pipe->data;
    reader_free(&connection->reader);
    free(connection);
}

static void hang_up(struct connection *connection, enum state state, const char *error)
{
    struct live *live = connection->live;
    if (live->recording.is_open)
        recorder_close(&live->recording.recorder, &connection->stream, state, error);
    if (live_is_paused(live))
        recorder_close(&live->backlog.recorder, &connection->stream, state, error);
    else
        session_end(&live->session, &connection->stream, state, error);
    for (size_t i = live->connections.count; i-- > 0;)
        if (live->connections.items[i] == connection)
            REMOVE(live->connections, i);
    live->has_news = true;
    uv_close((uv_handle_t *)&connection->pipe, on_closed);
}

static void deliver(struct connection *connection, const struct frame *frame)
{
    struct live *live = connection->live;
    if (live->recording.is_open)
        recorder_frame(&live->recording.recorder, &connection->stream, frame);
    if (live_is_paused(live)) {
        recorder_frame(&live->backlog.recorder, &connection->stream, frame);
    } else {
        session_apply(&live->session, &connection->stream, frame);
        live->has_news |= frame_is(frame, "sample");
    }
}

/* With a full disk the pause ends early, and nothing is lost. */
static void spill(struct live *live)
{
    struct recording_file *backlog = &live->backlog;
    struct buffer *out = &backlog->recorder.out;
    if (backlog->size > BACKLOG_LIMIT || write_all(backlog->file, out->data, out->size) != 0) {
        live_pause(live, false);
    } else {
        backlog->size += out->size;
        out->size = 0;
    }
}

static void on_allocate(uv_handle_t *pipe, size_t suggested, uv_buf_t *room)
{
    struct live *live = ((struct connection *)pipe->data)->live;
    *room = uv_buf_init(live->input, (unsigned)smaller(suggested, sizeof live->input));
}

static void on_read(uv_stream_t *pipe, ssize_t size, const uv_buf_t *bytes)
{
    struct connection *connection = pipe->data;
    struct live *live = connection->live;
    struct reader *reader = &connection->reader;
    live->last_heard = clock_now();
    reader_feed(reader, bytes->base, size > 0 ? (size_t)size : 0);
    for (struct frame frame; reader_next(reader, &frame);)
        deliver(connection, &frame);

    const struct process *process = session_find(&live->session, connection->stream.id);
    if (reader->error)
        hang_up(connection, STATE_LOST, reader->error);
    else if (size < 0 && reader_is_mid_frame(reader))
        hang_up(connection, STATE_LOST, "the stream was cut in the middle of a frame");
    else if (size < 0 || (process && process->state != STATE_LIVE))
        hang_up(connection, STATE_LOST, NULL);

    recording_file_flush(&live->recording);
    if (live_is_paused(live) && live->backlog.recorder.out.size > sizeof live->input)
        spill(live);
}

/* An agent that has gone is noticed by reading, so that its last frames are not lost. */
static void ask_for_interval(const struct connection *connection)
{
    char bytes[64];
    struct buffer out = BUFFER_OVER(bytes);
    frame_begin(&out, "interval");
    put_uint(&out, "milliseconds", connection->live->interval / MILLISECOND);
    frame_end(&out);
    send(connection->link.socket, out.data, out.size, MSG_NOSIGNAL | MSG_DONTWAIT);
}

uint64_t live_add(struct live *live, struct link link)
{
    struct connection *connection = xcalloc(1, sizeof *connection);
    connection->live = live;
    connection->link = link;
    connection->stream = (struct stream_info){++live->last_stream, (uint64_t)link.pid,
                                              link.is_seen_from_start, false};
    connection->reader.limit = FRAME_LIMIT;
    connection->pipe.data = PUSH(live->connections) = connection;
    if (live->recording.is_open)
        recorder_open(&live->recording.recorder, &connection->stream);
    if (live_is_paused(live))
        recorder_open(&live->backlog.recorder, &connection->stream);
    else
        session_open(&live->session, &connection->stream);

    uv_pipe_init(&live->events->loop, &connection->pipe, 0);
    uv_pipe_open(&connection->pipe, link.socket);
    uv_read_start((uv_stream_t *)&connection->pipe, on_allocate, on_read);
    ask_for_interval(connection);
    return connection->stream.id;
}

bool live_has(const struct live *live, ino_t inode)
{
    for (size_t i = 0; i < live->connections.count; i++)
        if (live->connections.items[i]->link.inode == inode)
            return true;
    return false;
}

void live_set_interval(struct live *live, uint64_t interval)
{
    live->interval = interval;
    for (size_t i = 0; i < live->connections.count; i++)
        ask_for_interval(live->connections.items[i]);
}

/* Plays the backlog: first what is in its file, then what has not been written to it. */
static void catch_up(struct live *live)
{
    struct playback playback = {0};
    struct buffer *unwritten = &live->backlog.recorder.out;
    char bytes[16 * 1024];
    ssize_t size;
    for (uint64_t at = 0;
         (size = pread(live->backlog.file, bytes, smaller(sizeof bytes, live->backlog.size - at),
                       (off_t)at)) > 0;
         at += (uint64_t)size) {
        playback_feed(&playback, bytes, (size_t)size);
        playback_advance(&playback, &live->session, NEVER);
    }
    if (unwritten->size > 0) {
        playback_feed(&playback, unwritten->data, unwritten->size);
        playback_advance(&playback, &live->session, NEVER);
    }
    playback_free(&playback);
}

void live_pause(struct live *live, bool paused)
{
    if (paused == live_is_paused(live))
        return;
    live->has_news = true;
    if (paused) {
        recording_file_create_temporary(&live->backlog);
    } else {
        catch_up(live);
        recording_file_discard(&live->backlog);
    }
}

static bool has_samples_since(const struct live *live, uint64_t since)
{
    for (size_t i = 0; i < live->connections.count; i++) {
        const struct process *process =
            session_find(&live->session, live->connections.items[i]->stream.id);
        if (process && (process->sample_count == 0 || process->time < since))
            return false;
    }
    return true;
}

int live_await_samples(struct live *live, uint64_t since, uint64_t patience)
{
    /* Others may chatter while one is silent, so the wait has an end of its own too. */
    uint64_t start = clock_now(), limit = start + 4 * patience;
    int interruption = 0;
    live->last_heard = start;
    while (!interruption && !has_samples_since(live, since)) {
        uint64_t deadline = live->last_heard + patience;
        if (live->connections.count > 1)
            deadline = smaller(deadline, limit);
        if (clock_now() >= deadline)
            break;
        events_wait(live->events, deadline);
        interruption = events_interruption(live->events);
    }
    return interruption;
}

void live_freshen(struct live *live)
{
    uint64_t now = clock_now(), interval = live->interval, deadline = now + 300 * MILLISECOND;
    if (live_is_paused(live))
        return;
    live_set_interval(live, SHORTEST_INTERVAL_MS * MILLISECOND);
    while (!has_samples_since(live, now) && clock_now() < deadline)
        events_wait(live->events, deadline);
    live_set_interval(live, interval);
}

void live_drop_ended(struct live *live, uint64_t kept_stream)
{
    for (size_t i = live->session.processes.count; i-- > 0;) {
        const struct process *process = live->session.processes.items[i];
        if (process->state != STATE_LIVE && process->stream != kept_stream) {
            session_drop(&live->session, i);
            live->has_news = true;
        }
    }
}

bool live_close(struct live *live)
{
    live_pause(live, false);
    while (live->connections.count > 0)
        hang_up(live->connections.items[live->connections.count - 1], STATE_DETACHED, NULL);
    free(live->connections.items);
    live->connections.items = NULL;
    return recording_file_close(&live->recording);
}
