/* A connected socket on which an agent or a probe speaks, before anything has been read from it. */
#ifndef TUI_LINK_H
#define TUI_LINK_H

#include <stdbool.h>
#include <sys/types.h>

struct link {
    int socket;
    pid_t pid;   /* of the process that it speaks of; 0 where the kernel cannot tell */
    pid_t probe; /* the pid of the probe; 0 for an agent */
    ino_t inode; /* of an agent's socket file, so that we connect to each only once */
    bool is_seen_from_start;
    int copy; /* a socket that gets a copy of all that is read, or 0 */
};

#endif
