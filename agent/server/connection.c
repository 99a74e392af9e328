#include "agent/server/connection.h"

#include "agent/registry/registry.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

enum { REQUEST_LIMIT = 4096, KEPT_BUFFER = 64 * 1024 };

#define STALL_LIMIT (250 * MILLISECOND)
#define FINISH_LIMIT (5 * SECOND)

static void send_error(int socket, const char *why)
{
    char bytes[256];
    struct buffer out = BUFFER_OVER(bytes);
    frame_begin(&out, "error");
    put_text(&out, "message", why);
    frame_end(&out);
    send(socket, out.data, out.size, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void connection_refuse(int socket, const char *why)
{
    send_error(socket, why);
    close(socket);
}

/* In the midst of a frame, a message would only garble the stream. */
static void give_up(struct connection *connection, const char *why)
{
    if (why && connection->sent == 0 && !connection->is_over)
        send_error(connection->socket, why);
    connection->is_over = true;
}

static void set_interval(struct connection *connection, uint64_t milliseconds)
{
    uint64_t interval =
        smaller(larger(milliseconds, SHORTEST_INTERVAL_MS), LONGEST_INTERVAL_MS) * MILLISECOND;
    if (interval != connection->interval)
        connection->next_sample = clock_now() + interval;
    connection->interval = interval;
}

static void note_wish(const msgpack_object *function)
{
    msgpack_object_str text =
        function->type == MSGPACK_OBJECT_STR ? function->via.str : (msgpack_object_str){0, ""};
    struct registry *registry = registry_lock();
    snprintf(registry->wished_code, sizeof registry->wished_code, "%.*s", (int)text.size, text.ptr);
    registry_unlock(registry);
}

static void read_requests(struct connection *connection)
{
    char bytes[1024];
    ssize_t size = recv(connection->socket, bytes, sizeof bytes, MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR))
        give_up(connection, NULL);
    if (size <= 0)
        return;
    reader_feed(&connection->requests, bytes, (size_t)size);
    for (struct frame frame; reader_next(&connection->requests, &frame);)
        if (frame_is(&frame, "interval"))
            set_interval(connection, get_uint(frame.map, "milliseconds"));
        else if (frame_is(&frame, "list"))
            note_wish(get(frame.map, "function"));
    if (connection->requests.error)
        give_up(connection, connection->requests.error);
}

static void write_piece(struct connection *connection)
{
    const struct subject *subject = connection->subject;
    if (!connection->is_refreshed)
        connection->taken = subject->refresh(subject->data);
    connection->is_refreshed = true;
    if (stream_write_definitions(&connection->stream, subject, &connection->out)) {
        stream_write_sample(&connection->stream, connection->taken, connection->finish_start != 0,
                            &connection->out);
        connection->is_due = connection->is_refreshed = false;
    }
    connection->last_progress = clock_now();
}

static void flush(struct connection *connection)
{
    struct buffer *out = &connection->out;
    if (out->failed) {
        give_up(connection, "the process is out of memory");
        return;
    }
    ssize_t size = send(connection->socket, out->data + connection->sent,
                        out->size - connection->sent, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (size < 0 && errno != EAGAIN && errno != EINTR)
        give_up(connection, NULL);
    if (size <= 0)
        return;
    connection->last_progress = clock_now();
    connection->sent += (size_t)size;
    if (connection->sent < out->size)
        return;
    connection->sent = out->size = 0;
    if (out->capacity > KEPT_BUFFER)
        buffer_free(out);
}

void connection_open(struct connection *connection, int socket, const struct subject *subject,
                     msgpack_zone *zone)
{
    *connection = (struct connection){
        socket, subject, .requests = {REQUEST_LIMIT, .pending.is_mapped = true, .zone = zone},
        .out.is_mapped = true, .is_due = true};
    set_interval(connection, DEFAULT_INTERVAL_MS);
    /* The hello goes alone, so one who has already left costs the host no sample. */
    stream_write_hello(subject, &connection->out);
    flush(connection);
}

static uint64_t deadline_of(const struct connection *connection)
{
    if (!connection->finish_start)
        return connection->next_sample;
    return smaller(connection->last_progress + STALL_LIMIT,
                   connection->finish_start + FINISH_LIMIT);
}

int connection_deadline(const struct connection *connection)
{
    uint64_t now = clock_now();
    return (int)((larger(deadline_of(connection), now) - now + MILLISECOND - 1) / MILLISECOND);
}

void connection_turn(struct connection *connection)
{
    read_requests(connection);
    /* A timer may be a little early, and waiting out the rest would cost another wake-up. */
    uint64_t now = clock_now();
    if (!connection->finish_start && now + MILLISECOND >= connection->next_sample) {
        connection->is_due = true;
        connection->next_sample = now + connection->interval;
    }
    if (!connection->is_over && connection->is_due && connection->out.size == 0)
        write_piece(connection);
    if (!connection->is_over && (connection->out.size > 0 || connection->out.failed))
        flush(connection);
    if (connection->finish_start &&
        (!connection_wants_to_write(connection) || clock_now() >= deadline_of(connection)))
        give_up(connection, NULL);
}

void connection_finish(struct connection *connection)
{
    connection->is_due = true;
    connection->is_refreshed = false;
    connection->finish_start = connection->last_progress = clock_now();
}

void connection_close(struct connection *connection)
{
    close(connection->socket);
    reader_free(&connection->requests);
    stream_free(&connection->stream);
    buffer_free(&connection->out);
}
