/* The viewers of one subject, on a libuv loop. */
#ifndef AGENT_VIEWER_H
#define AGENT_VIEWER_H

#include "agent/server/connection.h"

#include <uv.h>

struct viewer;

struct viewer_set {
    uv_loop_t loop;
    struct subject subject;
    struct viewer *slots[VIEWER_LIMIT];
};

#define TOO_MANY_VIEWERS "it already has 16 viewers; close one of them"

/* Takes over the socket. */
void viewer_admit(struct viewer_set *viewers, int socket);

/* Sends the last sample and then closes, unless the viewer is stuck. */
void viewer_finish(struct viewer *viewer);

#endif
