/* The agent's own process as the subject of its streams. */
#ifndef AGENT_SELF_H
#define AGENT_SELF_H

#include "agent/server/callback_thread.h"
#include "agent/server/subject.h"

/* Call it, and the subject's operations, from the server's thread, whose descriptors are its own.
 * `fork_time` is 0 unless this process was forked from one with an agent. */
struct subject self_as_subject(const char *vm, uint64_t fork_time,
                               struct callback_thread *callbacks);

/* Leaves the resident size out, so it needs no descriptor and suits any thread. */
bool self_usage(uint64_t usage[USAGES]);

/* Returns false if /proc says that no seccomp filter binds the calling thread. */
bool self_may_be_filtered(void);

#endif
