/* Starts the agent, and starts it again in a forked child.
 *
 * Most children go on to exec, so a child gets no agent until its adapter sees the VM run there. */
#ifndef JITTOP_ADAPTERS_START_H
#define JITTOP_ADAPTERS_START_H

#include <stdbool.h>

/* Does and returns what jittop_start does. The first call's name is kept for children. */
int agent_start(const char *vm_name);

/* Tells whether this is a forked child whose agent has yet to start. */
bool agent_is_forked(void);

/* Starts the agent if agent_is_forked. Otherwise it costs one load, so it suits any VM event. */
void agent_follow_fork(void);

#endif
