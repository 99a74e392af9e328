/* What /proc says about this process. Call these from the server's thread, whose descriptors are
 * its own. */
#ifndef AGENT_SELF_H
#define AGENT_SELF_H

#include <stddef.h>
#include <stdint.h>

void self_command(char *command, size_t size);

/* The resident size in bytes, or 0. */
uint64_t self_memory(void);

/* On CLOCK_MONOTONIC, to a clock tick; now if it is not known. */
uint64_t self_start_time(void);

#endif
