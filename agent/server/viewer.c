#include "agent/server/viewer.h"

#include <stdlib.h>

struct viewer {
    struct connection connection;
    struct viewer **slot;
    uv_poll_t poll;
    uv_timer_t timer;
    int events; /* that `poll` waits for */
    int open_handles;
};

static void on_closed(uv_handle_t *handle)
{
    struct viewer *viewer = handle->data;
    if (--viewer->open_handles > 0)
        return;
    connection_close(&viewer->connection);
    free(viewer);
}

static void on_ready(uv_poll_t *poll, int status, int events);
static void on_deadline(uv_timer_t *timer);

/* Waits for what the connection needs next, or lets it go. */
static void rearm(struct viewer *viewer)
{
    const struct connection *connection = &viewer->connection;
    if (connection->is_over) {
        *viewer->slot = NULL;
        uv_close((uv_handle_t *)&viewer->poll, on_closed);
        uv_close((uv_handle_t *)&viewer->timer, on_closed);
        return;
    }
    int events = UV_READABLE | (connection_wants_to_write(connection) ? UV_WRITABLE : 0);
    if (events != viewer->events)
        uv_poll_start(&viewer->poll, viewer->events = events, on_ready);
    /* libuv runs a timer of 0 again at once, and would never get to the sockets. */
    uv_update_time(viewer->timer.loop);
    uv_timer_start(&viewer->timer, on_deadline, larger((size_t)connection_deadline(connection), 1),
                   0);
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    (void)events;
    struct viewer *viewer = poll->data;
    connection_turn(&viewer->connection);
    viewer->connection.is_over |= status < 0;
    rearm(viewer);
}

static void on_deadline(uv_timer_t *timer)
{
    struct viewer *viewer = timer->data;
    connection_turn(&viewer->connection);
    rearm(viewer);
}

void viewer_admit(struct viewer_set *viewers, int socket)
{
    size_t slot = 0;
    while (slot < VIEWER_LIMIT && viewers->slots[slot])
        slot++;
    struct viewer *viewer = slot < VIEWER_LIMIT ? calloc(1, sizeof *viewer) : NULL;
    if (!viewer || uv_poll_init(&viewers->loop, &viewer->poll, socket) != 0) {
        connection_refuse(socket,
                          slot < VIEWER_LIMIT ? "the process is out of memory" : TOO_MANY_VIEWERS);
        free(viewer);
        return;
    }
    uv_timer_init(&viewers->loop, &viewer->timer);
    viewer->slot = &viewers->slots[slot];
    *viewer->slot = viewer->poll.data = viewer->timer.data = viewer;
    viewer->open_handles = 2;
    connection_open(&viewer->connection, socket, &viewers->subject, NULL);
    rearm(viewer);
}

void viewer_finish(struct viewer *viewer)
{
    connection_finish(&viewer->connection);
    rearm(viewer);
}
