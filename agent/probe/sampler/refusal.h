/* Says why the kernel refused something, and gives the command that lifts that. */
#ifndef PROBE_REFUSAL_H
#define PROBE_REFUSAL_H

#include "agent/probe/sampler/events.h"

enum { REFUSAL_SIZE = 320 };

void explain_events_failure(struct events_failure failure, pid_t pid, char why[REFUSAL_SIZE]);
void explain_unreadable_memory(int error, pid_t pid, char why[REFUSAL_SIZE]);

#endif
