#include "tui/sources/connection.h"

#include <sys/socket.h>

/* A probe has nothing to show at first, so its first samples come sooner than the rest. */
enum { EARLY_SAMPLES = 4, EARLY_INTERVAL_MS = 300 };

bool connection_is_early(const struct connection *connection)
{
    return connection->link.probe && !connection->link.is_seen_from_start &&
           connection->samples < EARLY_SAMPLES;
}

/* An agent that has gone is noticed by reading, so that its last frames are not lost. */
void connection_ask_for_interval(const struct connection *connection, uint64_t interval)
{
    uint64_t milliseconds = connection->is_hurried ? SHORTEST_INTERVAL_MS : interval / MILLISECOND;
    if (connection_is_early(connection))
        milliseconds = smaller(milliseconds, EARLY_INTERVAL_MS);
    char bytes[64];
    struct buffer out = BUFFER_OVER(bytes);
    frame_begin(&out, "interval");
    put_uint(&out, "milliseconds", milliseconds);
    frame_end(&out);
    send(connection->link.socket, out.data, out.size, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void connection_ask_for_code(const struct connection *connection, const char *name)
{
    char bytes[TEXT_LIMIT + 64];
    struct buffer out = BUFFER_OVER(bytes);
    if (!connection->link.probe || !name)
        return;
    frame_begin(&out, "list");
    put_text(&out, "function", name);
    frame_end(&out);
    send(connection->link.socket, out.data, out.size, MSG_NOSIGNAL | MSG_DONTWAIT);
}
