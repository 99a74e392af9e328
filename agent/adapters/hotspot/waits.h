/* Tells what a blocked Java thread waits for, and who holds its lock. */
#ifndef HOTSPOT_WAITS_H
#define HOTSPOT_WAITS_H

#include "agent/probe/kit/stack.h"
#include "agent/probe/kit/wait.h"
#include "objects/threads.h"

extern const struct wait_pattern hotspot_wait_patterns[];

void hotspot_explain_wait(struct java_threads *threads, const struct sample *sample,
                          const struct stack *stack, struct wait *wait);

#endif
