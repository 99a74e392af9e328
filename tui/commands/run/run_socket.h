/* The private socket of `jittop run`. Agents connect to it as they start, so none is missed. */
#ifndef TUI_RUN_SOCKET_H
#define TUI_RUN_SOCKET_H

#include "tui/sources/live.h"

#include <sys/un.h>

struct run_socket {
    struct sockaddr_un address;
    struct sockaddr_un outer; /* of a `run` that runs this one, and gets a copy of each stream */
    uint64_t copies;
    int socket;
    struct watch watch;
    char *missed; /* a file to which an agent adds a byte when the socket's queue is full */
};

/* Says why not, if it cannot. */
bool run_socket_open(struct run_socket *listener, struct events *events);

/* Adds the agents that are waiting, as far as there is room. Returns whether there were any. */
bool run_socket_accept(struct run_socket *listener, struct live *live);

/* Says how many agents were never heard, if any. The watch must have been ended. */
void run_socket_close(struct run_socket *listener);

#endif
