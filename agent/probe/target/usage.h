/* What the kernel has counted for the target as a whole. */
#ifndef PROBE_USAGE_H
#define PROBE_USAGE_H

#include "proto/protocol.h"

#include <stdbool.h>
#include <sys/types.h>

/* Gives the nanoseconds of all threads that a process has had, or 0. */
uint64_t process_cpu_time(pid_t pid);

/* Updates all but the context switches. User and system time never fall, and add up to the exact
 * CPU time. Returns false, and changes nothing, once the process has been reaped. */
bool usage_update(uint64_t usage[USAGES], pid_t pid, int process_folder);

#endif
