/* Finds the sockets of the agents on this machine. A socket is believed only if the kernel says
 * that the process it is named after listens on it. */
#ifndef TUI_AGENT_SOCKET_H
#define TUI_AGENT_SOCKET_H

#include "base/memory.h"
#include "tui/sources/processes/link.h"

struct agent_socket {
    char *path;
    pid_t pid; /* that its name claims */
    ino_t inode;
};

typedef VECTOR(struct agent_socket) agent_sockets;

/* The user's own sockets; for root, without $JITTOP_DIR, everyone's, also in containers. */
agent_sockets agent_sockets_find(void);
void agent_sockets_free(agent_sockets *found);

/* The allocated path that a process's socket would have in the user's own folder. */
char *agent_socket_path(pid_t pid);

/* Returns 0 or an errno: EPERM if another user listens, EADDRINUSE if a process other than `pid`
 * does. With a `pid` of 0 any process will do, such as an ssh that forwards the socket. */
int agent_connect(struct link *link, const char *path, pid_t pid);

/* This tries our own folder first, then the one that the process would use. */
int agent_connect_to_pid(struct link *link, pid_t pid);

/* This also removes a socket of ours that has long been stale. */
int agent_connect_to_found(struct link *link, const struct agent_socket *found);

#endif
