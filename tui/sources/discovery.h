/* Finding the agents on this machine. A socket is believed only if the kernel says that the
 * process it is named after listens on it. */
#ifndef TUI_DISCOVERY_H
#define TUI_DISCOVERY_H

#include "tui/sources/live.h"

struct candidate {
    char *path;
    pid_t pid; /* that its name claims */
    ino_t inode;
};

typedef VECTOR(struct candidate) candidates;

/* The user's own sockets; for root, without $JITTOP_DIR, everyone's, also in containers. */
candidates candidates_find(void);
void candidates_free(candidates *found);

/* The allocated path of the user's own folder of sockets. */
char *socket_folder(void);

/* Returns 0 or an errno: EPERM if another user listens, EADDRINUSE if a process other than `pid`
 * does. With a `pid` of 0 any process will do, such as an ssh that forwards the socket. */
int link_connect(struct link *link, const char *path, pid_t pid);

/* Connects to each agent that `live` does not have yet. */
void discover(struct live *live);

#endif
