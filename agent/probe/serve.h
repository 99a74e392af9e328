/* Speaks the protocol for a watched process, as its agent would. */
#ifndef PROBE_SERVE_H
#define PROBE_SERVE_H

#include "agent/probe/watch.h"

/* Takes over the connection. Returns when the viewer has left or the target has ended. */
void serve(struct watch *watch, int connection);

#endif
