/* The private socket of `jittop run`. Agents connect to it as they start, so none is missed. */
#ifndef TUI_RUN_SOCKET_H
#define TUI_RUN_SOCKET_H

#include "tui/sources/live.h"

#include <sys/un.h>

struct run_socket {
    struct sockaddr_un address;
    int socket;
    struct watch watch;
};

/* Says why not, if it cannot. */
bool run_socket_open(struct run_socket *listener, struct events *events);

/* Adds every agent that is waiting. */
void run_socket_accept(struct run_socket *listener, struct live *live);

void run_socket_close(struct run_socket *listener);

#endif
