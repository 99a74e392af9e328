#include "agent/server/viewer.h"

#include "proto/reader.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    REQUEST_LIMIT = 4096,
    KEPT_BUFFER = 64 * 1024,
    PROGRESS_CHECK_MS = 25,
    STALL_LIMIT_MS = 250,
    FINISH_LIMIT_MS = 5000
};

struct viewer {
    struct viewer_set *viewers;
    struct viewer **slot; /* NULL once it is closing */
    uv_pipe_t pipe;
    uv_timer_t timer;
    uv_write_t write;
    int open_handles;

    struct reader requests;
    char input[256];
    struct stream stream;
    struct buffer out;

    bool is_writing;
    bool is_due;       /* a sample is wanted */
    bool is_refreshed; /* and the callbacks have run for it */
    uint64_t taken;

    bool is_finishing;
    uint64_t finish_start, last_progress; /* on the loop's clock */
    size_t unsent;
};

static void send_error(int connection, const char *why)
{
    char bytes[256];
    struct buffer out = BUFFER_OVER(bytes);
    frame_begin(&out, "error");
    put_text(&out, "message", why);
    frame_end(&out);
    send(connection, out.data, out.size, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void viewer_refuse(int connection, const char *why)
{
    send_error(connection, why);
    close(connection);
}

static void on_closed(uv_handle_t *handle)
{
    struct viewer *viewer = handle->data;
    if (--viewer->open_handles > 0)
        return;
    reader_free(&viewer->requests);
    stream_free(&viewer->stream);
    buffer_free(&viewer->out);
    free(viewer);
}

static void dismiss(struct viewer *viewer, const char *why)
{
    int connection;
    if (!viewer->slot)
        return;
    /* In the midst of a frame, a message would only garble the stream. */
    if (why && uv_stream_get_write_queue_size((uv_stream_t *)&viewer->pipe) == 0 &&
        uv_fileno((uv_handle_t *)&viewer->pipe, &connection) == 0)
        send_error(connection, why);
    *viewer->slot = NULL;
    viewer->slot = NULL;
    uv_close((uv_handle_t *)&viewer->pipe, on_closed);
    uv_close((uv_handle_t *)&viewer->timer, on_closed);
}

static void on_written(uv_write_t *write, int status);

static void flush(struct viewer *viewer)
{
    uv_buf_t bytes = uv_buf_init(viewer->out.data, (unsigned)viewer->out.size);
    if (viewer->out.failed)
        dismiss(viewer, "the process is out of memory");
    else if (uv_write(&viewer->write, (uv_stream_t *)&viewer->pipe, &bytes, 1, on_written) != 0)
        dismiss(viewer, NULL);
    viewer->is_writing = true;
    viewer->unsent = SIZE_MAX; /* the next check sees progress */
}

static void pump(struct viewer *viewer)
{
    if (viewer->is_writing || !viewer->slot)
        return;
    if (!viewer->is_due) {
        if (viewer->is_finishing)
            dismiss(viewer, NULL);
        return;
    }
    const struct subject *subject = &viewer->viewers->subject;
    if (!viewer->is_refreshed)
        viewer->taken = subject->refresh(subject->data);
    viewer->is_refreshed = true;
    if (stream_write_definitions(&viewer->stream, subject, &viewer->out)) {
        stream_write_sample(&viewer->stream, viewer->taken, viewer->is_finishing, &viewer->out);
        viewer->is_due = viewer->is_refreshed = false;
    }
    flush(viewer);
}

static void on_written(uv_write_t *write, int status)
{
    struct viewer *viewer = write->handle->data;
    viewer->is_writing = false;
    viewer->out.size = 0;
    if (viewer->out.capacity > KEPT_BUFFER)
        buffer_free(&viewer->out);
    if (status < 0)
        dismiss(viewer, NULL);
    pump(viewer);
}

static void on_interval(uv_timer_t *timer)
{
    struct viewer *viewer = timer->data;
    viewer->is_due = true;
    pump(viewer);
}

static void set_interval(struct viewer *viewer, uint64_t milliseconds)
{
    milliseconds = smaller(larger(milliseconds, SHORTEST_INTERVAL_MS), LONGEST_INTERVAL_MS);
    if (!viewer->is_finishing && milliseconds != uv_timer_get_repeat(&viewer->timer))
        uv_timer_start(&viewer->timer, on_interval, milliseconds, milliseconds);
}

static void on_allocate(uv_handle_t *handle, size_t suggested, uv_buf_t *room)
{
    struct viewer *viewer = handle->data;
    *room = uv_buf_init(viewer->input, (unsigned)smaller(suggested, sizeof viewer->input));
}

static void on_read(uv_stream_t *pipe, ssize_t size, const uv_buf_t *bytes)
{
    struct viewer *viewer = pipe->data;
    if (size < 0) {
        dismiss(viewer, NULL);
        return;
    }
    reader_feed(&viewer->requests, bytes->base, (size_t)size);
    for (struct frame frame; reader_next(&viewer->requests, &frame);)
        if (frame_is(&frame, "interval"))
            set_interval(viewer, get_uint(frame.map, "milliseconds"));
    if (viewer->requests.error)
        dismiss(viewer, viewer->requests.error);
}

void viewer_admit(struct viewer_set *viewers, int connection)
{
    size_t slot = 0;
    while (slot < VIEWER_LIMIT && viewers->slots[slot])
        slot++;
    struct viewer *viewer = slot < VIEWER_LIMIT ? calloc(1, sizeof *viewer) : NULL;
    if (!viewer) {
        viewer_refuse(connection, slot < VIEWER_LIMIT
                                      ? "the process is out of memory"
                                      : "it already has 16 viewers; close one of them");
        return;
    }
    viewer->viewers = viewers;
    viewer->slot = &viewers->slots[slot];
    *viewer->slot = viewer->pipe.data = viewer->timer.data = viewer;
    viewer->requests.limit = REQUEST_LIMIT;
    viewer->open_handles = 2;
    uv_pipe_init(&viewers->loop, &viewer->pipe, 0);
    uv_timer_init(&viewers->loop, &viewer->timer);
    if (uv_pipe_open(&viewer->pipe, connection) != 0) {
        close(connection);
        dismiss(viewer, NULL);
        return;
    }
    uv_read_start((uv_stream_t *)&viewer->pipe, on_allocate, on_read);
    set_interval(viewer, DEFAULT_INTERVAL_MS);
    /* The hello goes alone, so one who has already left costs the host no sample. */
    viewer->is_due = true;
    stream_write_hello(&viewers->subject, &viewer->out);
    flush(viewer);
}

static void on_progress_check(uv_timer_t *timer)
{
    struct viewer *viewer = timer->data;
    uint64_t now = uv_now(timer->loop);
    size_t unsent = uv_stream_get_write_queue_size((uv_stream_t *)&viewer->pipe);
    if (unsent != viewer->unsent)
        viewer->last_progress = now;
    viewer->unsent = unsent;
    if (now - viewer->last_progress >= STALL_LIMIT_MS ||
        now - viewer->finish_start >= FINISH_LIMIT_MS)
        dismiss(viewer, NULL);
}

void viewer_finish(struct viewer *viewer)
{
    viewer->is_finishing = viewer->is_due = true;
    viewer->is_refreshed = false;
    viewer->finish_start = viewer->last_progress = uv_now(viewer->timer.loop);
    uv_timer_start(&viewer->timer, on_progress_check, PROGRESS_CHECK_MS, PROGRESS_CHECK_MS);
    pump(viewer);
}
