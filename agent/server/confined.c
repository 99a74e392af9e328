#include "agent/server/confined.h"

#include "agent/server/self.h"
#include "agent/server/viewer.h"

#include <sys/resource.h>

enum { FIRST_WITH_IO_URING = 1 << 16 | 45 << 8 };

bool process_is_confined(void)
{
    struct rlimit space;
    return (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY) ||
           (uv_version() >= FIRST_WITH_IO_URING && self_may_be_filtered());
}

void confined_admit(struct confined_viewers *viewers, int socket, const struct subject *subject)
{
    if (viewers->count == VIEWER_LIMIT)
        connection_refuse(socket, TOO_MANY_VIEWERS);
    else
        connection_open(&viewers->connections[viewers->count++], socket, subject, &viewers->zone);
}

int confined_prepare(const struct confined_viewers *viewers, struct pollfd *watched,
                     int milliseconds)
{
    for (size_t i = 0; i < viewers->count; i++) {
        const struct connection *connection = &viewers->connections[i];
        int deadline = connection_deadline(connection);
        watched[i] =
            (struct pollfd){connection->socket,
                            connection_wants_to_write(connection) ? POLLIN | POLLOUT : POLLIN, 0};
        milliseconds = deadline < milliseconds ? deadline : milliseconds;
    }
    return milliseconds;
}

void confined_turn(struct confined_viewers *viewers)
{
    for (size_t i = viewers->count; i-- > 0;) {
        struct connection *connection = &viewers->connections[i];
        connection_turn(connection);
        if (connection->is_over) {
            connection_close(connection);
            *connection = viewers->connections[--viewers->count];
        }
    }
}
