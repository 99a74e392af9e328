/* One viewer's connection. At most one write is in flight, and a sample that falls due meanwhile
 * waits, so a viewer that stops reading costs no more memory and loses no count. */
#ifndef AGENT_VIEWER_H
#define AGENT_VIEWER_H

#include "agent/server/stream.h"
#include "proto/protocol.h"

#include <uv.h>

struct viewer;

struct viewer_set {
    uv_loop_t loop;
    struct subject subject;
    struct viewer *slots[VIEWER_LIMIT];
};

/* Both take over the connection. */
void viewer_admit(struct viewer_set *viewers, int connection);
void viewer_refuse(int connection, const char *why);

/* Sends the last sample and then closes, unless the viewer is stuck. */
void viewer_finish(struct viewer *viewer);

#endif
