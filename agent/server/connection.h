/* One viewer's connection, whatever loop drives it. It never blocks and never calls malloc. At most
 * one piece is on its way, and a sample that falls due meanwhile waits, so a viewer that stops
 * reading costs no more memory and loses no count. */
#ifndef AGENT_CONNECTION_H
#define AGENT_CONNECTION_H

#include "agent/server/stream.h"
#include "proto/reader.h"

struct connection {
    int socket;
    const struct subject *subject;
    bool is_over;

    struct reader requests;
    struct stream stream;
    struct buffer out;
    size_t sent; /* of `out` */

    uint64_t interval, next_sample;
    bool is_due;       /* a sample is wanted */
    bool is_refreshed; /* and the callbacks have run for it */
    uint64_t taken;

    uint64_t finish_start; /* 0 until it is asked to finish */
    uint64_t last_progress;
};

/* Takes over the socket. Requests are unpacked in `zone`, if that is not NULL. */
void connection_open(struct connection *connection, int socket, const struct subject *subject,
                     msgpack_zone *zone);

/* Reads requests and writes what is due. Call it when the socket is ready, and at the deadline. */
void connection_turn(struct connection *connection);

/* It always waits for the socket to be readable, and if this holds for it to be writable too. */
static inline bool connection_wants_to_write(const struct connection *connection)
{
    return connection->is_due || connection->out.size > 0;
}

/* Returns the milliseconds until it needs a turn even if its socket is quiet. */
int connection_deadline(const struct connection *connection);

/* Sends the last sample, after which it is over. A viewer that is stuck or slow is given up. */
void connection_finish(struct connection *connection);

void connection_close(struct connection *connection);

/* Says why, and closes the socket. */
void connection_refuse(int socket, const char *why);

#endif
