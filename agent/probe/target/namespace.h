/* A process in a pid namespace knows its threads by other ids than the probe does. */
#ifndef PROBE_NAMESPACE_H
#define PROBE_NAMESPACE_H

#include "agent/probe/target/target.h"

/* Both give 0 if there is no such thread. In a container the second reads a file for each thread,
 * so a reader keeps what it gives. */
pid_t target_inner_tid(const struct target *target, pid_t outer);
pid_t target_outer_tid(const struct target *target, pid_t inner);

#endif
