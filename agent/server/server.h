/* The thread that serves viewers. It has a descriptor table of its own: the host can neither
 * close its sockets nor leak them to a child, and never finds a number taken by them. */
#ifndef AGENT_SERVER_H
#define AGENT_SERVER_H

#include "agent/server/callback_thread.h"

struct server;

struct server_options {
    const char *vm;
    uint64_t fork_time;       /* 0 unless this process was forked from the agent's */
    struct server *inherited; /* kept in reach, or a leak checker would fail a forked child */
    struct callback_thread *callbacks;
    bool (*prepare_libuv)(void); /* called before libuv's first use; false forbids it */
};

/* Call it with every signal blocked. Returns 0 or a negative errno. */
int server_start(struct server **started, const struct server_options *options);

/* Waits for the last samples to go out. Returns whether the server may now be freed. */
bool server_stop(struct server *server);
void server_free(struct server *server);

/* Only removes the socket, for an exit at which no sample can be taken. */
void server_abandon(const struct server *server);

#endif
