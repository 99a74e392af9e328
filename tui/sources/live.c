#include "tui/sources/live.h"

#include "tui/model/frames/decode.h"
#include "tui/sources/arguments.h"
#include "tui/sources/connection.h"
#include "tui/sources/recordings/backlog.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { OTHER_DESCRIPTORS = 24 }; /* for the loop, the terminal, files and starting a probe */
enum { DRAIN_MS = 10 };

void live_init(struct live *live, struct events *events, uint64_t interval)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    *live = (struct live){.events = events, .interval = interval, .last_heard = clock_now()};
    live->most_connections = larger(files.rlim_cur, OTHER_DESCRIPTORS + 2) - OTHER_DESCRIPTORS;
    uv_timer_init(&events->loop, &live->drainer);
    live->drainer.data = live;
}

static void on_closed(uv_handle_t *pipe)
{
    struct connection *connection = pipe->data;
    reader_free(&connection->reader);
    free(connection->error);
    free(connection->command);
    free(connection);
}

static void end_stream(struct live *live, const struct stream_info *stream, enum state state,
                       const char *error)
{
    if (live->recording.is_open)
        recorder_close(&live->recording.recorder, stream, state, error);
    if (live_is_paused(live))
        recorder_close(&live->backlog.recorder, stream, state, error);
    else
        session_end(&live->session, stream, state, error);
}

static void hang_up(struct connection *connection, enum ending ending, const char *error)
{
    struct live *live = connection->live;
    char *crash = NULL;
    if (connection->link.probe && ending == ENDING_SILENT) {
        error = crash = probe_reap_crashed(connection->link.probe);
        ending = ENDING_BROKEN;
    } else if (connection->link.probe) {
        PUSH(live->leaving_probes) = connection->link.probe;
    }
    if (connection->stream.id)
        end_stream(live, &connection->stream, ending == ENDING_LEFT ? STATE_DETACHED : STATE_LOST,
                   error);
    for (size_t i = live->connections.count; i-- > 0;)
        if (live->connections.items[i] == connection)
            REMOVE(live->connections, i);
    live->has_news = true;
    stream_copy_close(connection->copy);
    uv_close((uv_handle_t *)&connection->pipe, on_closed);
    if (live->observer)
        live->observer->on_ended(live->observer_data, &connection->link, ending, error);
    free(crash);
}

static void leave_probes(struct live *live, pid_t pid, bool if_silent, bool if_speaking)
{
    for (size_t i = live->connections.count; i-- > 0;) {
        struct connection *each = live->connections.items[i];
        if (each->link.probe && each->link.pid == pid &&
            (each->stream.id ? if_speaking : if_silent))
            hang_up(each, ENDING_LEFT, NULL);
    }
}

void live_leave_probe(struct live *live, pid_t pid, bool only_if_silent)
{
    leave_probes(live, pid, true, !only_if_silent);
}

static void open_stream(struct connection *connection)
{
    struct live *live = connection->live;
    const struct link *link = &connection->link;
    if (link->probe)
        leave_probes(live, link->pid, false, true);
    connection->stream = (struct stream_info){++live->last_stream, (uint64_t)link->pid,
                                              link->is_seen_from_start, link->probe != 0};
    if (live->sources.session && link->pid)
        source_finder_add(&live->sources, connection->stream.id, link->pid);
    if (live->recording.is_open)
        recorder_open(&live->recording.recorder, &connection->stream);
    if (live_is_paused(live))
        recorder_open(&live->backlog.recorder, &connection->stream);
    else
        session_open(&live->session, &connection->stream);
}

static bool is_hung_up(const struct connection *connection)
{
    return uv_is_closing((const uv_handle_t *)&connection->pipe);
}

static void deliver(struct connection *connection, const struct frame *frame)
{
    struct live *live = connection->live;
    bool is_sample = frame_is(frame, "sample"), was_early = connection_is_early(connection);
    connection->samples += is_sample;
    if (was_early && !connection_is_early(connection))
        connection_ask_for_interval(connection, live->interval);
    connection->has_finished |= is_sample && get_flag(frame->map, "last");
    /* An agent that was heard only after the probe's end would make a second process of this one.
     */
    if (connection->has_finished && connection->link.probe && live->admit_waiting)
        live->admit_waiting(live->admit_data);
    if (is_hung_up(connection)) /* An agent that starts again leaves its old probe. */
        return;
    if (frame_is(frame, "error")) {
        char *message = copy_text(frame->map, "message");
        replace_text(&connection->error, message ? message : xstrdup("it gave no reason"));
    }
    if (!connection->stream.id && connection->error)
        return;
    if (!connection->stream.id)
        open_stream(connection);
    if (live->recording.is_open)
        recorder_frame(&live->recording.recorder, &connection->stream, frame);
    if (live_is_paused(live)) {
        recorder_frame(&live->backlog.recorder, &connection->stream, frame);
    } else {
        session_apply(&live->session, &connection->stream, frame);
        live->has_news |= is_sample;
    }
}

/* Where a process has an agent, its names are the agent's. */
static const char *whole_command(const struct connection *probe)
{
    for (size_t i = 0; i < probe->live->connections.count; i++) {
        const struct connection *each = probe->live->connections.items[i];
        if (each->command && !each->link.probe && each->link.pid == probe->link.pid)
            return each->command;
    }
    return probe->command;
}

/* A hello loses its arguments before anything keeps it. Those that are the JIT's come back with the
 * frame in which a probe says which they are. */
static void deliver_without_secrets(struct connection *connection, const struct frame *frame)
{
    bool is_hello = frame_is(frame, "hello");
    if (is_hello)
        replace_text(&connection->command, copy_text(frame->map, "command"));
    if (!connection->command || connection->live->keeps_arguments ||
        !(is_hello || frame_is(frame, "jit_options"))) {
        deliver(connection, frame);
        return;
    }
    char *patterns = copy_text(frame->map, "patterns"),
         *command = arguments_hide(is_hello ? connection->command : whole_command(connection),
                                   patterns, connection->link.pid);
    struct reader reader = {.limit = FRAME_LIMIT};
    struct frame harmless;
    frame_put_command(&reader.pending, frame, command);
    if (reader_next(&reader, &harmless))
        deliver(connection, &harmless);
    reader_free(&reader);
    free(command);
    free(patterns);
}

static void on_allocate(uv_handle_t *pipe, size_t suggested, uv_buf_t *room)
{
    struct live *live = ((struct connection *)pipe->data)->live;
    *room = uv_buf_init(live->input, (unsigned)smaller(suggested, sizeof live->input));
}

static void hang_up_if_over(struct connection *connection, bool is_closed)
{
    const struct reader *reader = &connection->reader;
    const struct source *source = session_source(&connection->live->session, connection->stream.id);
    if (connection->has_finished)
        hang_up(connection, ENDING_FINISHED, NULL);
    else if (connection->error)
        hang_up(connection, connection->stream.id ? ENDING_BROKEN : ENDING_REFUSED,
                connection->error);
    else if (reader->error || (source && source->state != STATE_LIVE))
        hang_up(connection, ENDING_BROKEN, reader->error ? reader->error : "it sent a bad frame");
    else if (is_closed && reader_is_mid_frame(reader) && !connection->link.probe)
        hang_up(connection, ENDING_BROKEN, "the stream was cut in the middle of a frame");
    else if (is_closed)
        hang_up(connection, ENDING_SILENT, NULL);
}

static void flush_recording(uv_timer_t *drainer)
{
    struct live *live = drainer->data;
    recording_file_flush(&live->recording);
    if (recording_file_is_behind(&live->recording))
        uv_timer_start(drainer, flush_recording, DRAIN_MS, 0);
}

static void on_read(uv_stream_t *pipe, ssize_t size, const uv_buf_t *bytes)
{
    struct connection *connection = pipe->data;
    struct live *live = connection->live;
    live->last_heard = clock_now();
    if (size > 0) {
        stream_copy_write(connection->copy, bytes->base, (size_t)size);
        reader_feed(&connection->reader, bytes->base, (size_t)size);
    }
    for (struct frame frame; reader_next(&connection->reader, &frame);)
        deliver_without_secrets(connection, &frame);
    if (!is_hung_up(connection))
        hang_up_if_over(connection, size < 0);
    if (live->last_stream)
        flush_recording(&live->drainer);
    if (live_is_paused(live) && !backlog_spill(&live->backlog))
        live_pause(live, false);
}

void live_add(struct live *live, struct link link)
{
    struct connection *connection = xcalloc(1, sizeof *connection);
    connection->live = live;
    connection->link = link;
    connection->reader.limit = FRAME_LIMIT;
    connection->copy = link.copy ? stream_copy_open(live->events, link.copy) : NULL;
    connection->pipe.data = PUSH(live->connections) = connection;
    if (!link.probe)
        open_stream(connection);
    uv_pipe_init(&live->events->loop, &connection->pipe, 0);
    uv_pipe_open(&connection->pipe, link.socket);
    uv_read_start((uv_stream_t *)&connection->pipe, on_allocate, on_read);
    connection_ask_for_interval(connection, live->interval);
    connection_ask_for_code(connection, live->wish);
    if (live->observer)
        live->observer->on_added(live->observer_data, &link);
}

bool live_has(const struct live *live, ino_t inode)
{
    for (size_t i = 0; i < live->connections.count; i++)
        if (live->connections.items[i]->link.inode == inode)
            return true;
    return false;
}

bool live_has_running(const struct live *live)
{
    for (size_t i = 0; i < live->connections.count; i++) {
        const struct process *process =
            session_find(&live->session, live->connections.items[i]->stream.id);
        if (!process || process->state == STATE_LIVE)
            return true;
    }
    return false;
}

void live_set_interval(struct live *live, uint64_t interval)
{
    live->interval = interval;
    for (size_t i = 0; i < live->connections.count; i++)
        connection_ask_for_interval(live->connections.items[i], live->interval);
}

void live_look_at(struct live *live, uint64_t stream)
{
    /* Only the kernel's word is taken for a pid, since a hello may come from another machine. */
    const struct process *process = session_find(&live->session, stream);
    pid_t pid = 0;
    for (size_t i = 0; process && i < live->connections.count; i++)
        if (session_find(&live->session, live->connections.items[i]->stream.id) == process)
            pid = live->connections.items[i]->link.pid;
    if (live->observer && (pid || !process))
        live->observer->on_shown(live->observer_data, pid);
}

void live_note_spent(struct live *live, uint64_t time)
{
    if (time <= live->session.spent)
        return;
    live->session.spent = time;
    if (live->recording.is_open)
        recorder_spent(&live->recording.recorder, time);
}

void live_wish_code(struct live *live, const char *name)
{
    replace_text(&live->wish, xstrdup(name));
    for (size_t i = 0; i < live->connections.count; i++)
        connection_ask_for_code(live->connections.items[i], live->wish);
}

void live_notify(struct live *live, char *notice)
{
    replace_text(&live->notice, notice);
    live->has_news = true;
}

void live_set_missing(struct live *live, size_t count)
{
    replace_text(
        &live->missing_notice,
        count ? xasprintf(
                    "%zu %s missing for lack of file descriptors; raise the limit with ulimit -Hn",
                    count, count == 1 ? "process is" : "processes are")
              : NULL);
}

void live_pause(struct live *live, bool paused)
{
    if (paused == live_is_paused(live))
        return;
    live->has_news = true;
    if (paused)
        recording_file_create_temporary(&live->backlog);
    else
        backlog_play(&live->backlog, &live->session);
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

void live_close(struct live *live)
{
    live_pause(live, false);
    while (live->connections.count > 0)
        hang_up(live->connections.items[live->connections.count - 1], ENDING_LEFT, NULL);
    uv_close((uv_handle_t *)&live->drainer, NULL);
    probes_finish(&live->leaving_probes);
}

void live_free(struct live *live)
{
    source_finder_free(&live->sources);
    session_free(&live->session);
    free(live->connections.items);
    free(live->wish);
    free(live->notice);
    free(live->missing_notice);
}
