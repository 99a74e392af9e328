/* The socket PID.sock, its folder, and who may be at the other end. */
#ifndef AGENT_LISTENER_H
#define AGENT_LISTENER_H

#include <stdbool.h>
#include <sys/types.h>
#include <sys/un.h>

struct listener {
    struct sockaddr_un address; /* an empty path: there is nowhere to listen */
    int socket;                 /* keeps its number when the socket is made anew */
    bool is_listening;
    ino_t inode;
};

/* Works out the path from the environment. Like listener_open, gives 0 or a negative errno. */
int listener_locate(struct listener *listener);

/* Makes the folder and the socket, in place of what `socket` was. */
int listener_open(struct listener *listener);

bool listener_was_deleted(const struct listener *listener);
void listener_unlink(const struct listener *listener);

/* Both give a connection to the process's own user or root, or else a negative errno. */
int listener_accept(const struct listener *listener);
int connect_to_viewer(const struct sockaddr_un *address);

/* Tells a `jittop run` whose backlog is full that it lacks one process, by a byte in a file. */
void report_missed(const struct sockaddr_un *run_address);

#endif
