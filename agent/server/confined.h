/* The viewers of a process in which libuv's loop would do harm. Its allocations reserve 64 MB of
 * address space, which counts under ulimit -v, and from 1.45 on it calls io_uring, for which a
 * seccomp filter may kill the process. Here the server's own poll drives the connections. So it
 * does for `jittop run`, which comes before the program has had its chance to set a limit or a
 * filter. */
#ifndef AGENT_CONFINED_H
#define AGENT_CONFINED_H

#include "agent/server/connection.h"

#include <poll.h>

struct confined_viewers {
    struct connection connections[VIEWER_LIMIT];
    size_t count;
    msgpack_zone zone; /* the host's thread allocates it, so that ours need not */
};

/* Whether the process has such a limit or filter. Call it from the server's thread. */
bool process_is_confined(void);

/* Takes over the socket. */
void confined_admit(struct confined_viewers *viewers, int socket, const struct subject *subject);

/* Fills in what each viewer waits for, and returns a timeout of at most `milliseconds`. */
int confined_prepare(const struct confined_viewers *viewers, struct pollfd *watched,
                     int milliseconds);

/* Gives each viewer a turn, and closes those that are over. */
void confined_turn(struct confined_viewers *viewers);

#endif
