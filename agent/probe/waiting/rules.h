/* The findings about waiting. */
#ifndef PROBE_WAITING_RULES_H
#define PROBE_WAITING_RULES_H

#include "agent/probe/kit/stack.h"
#include "agent/probe/kit/wait.h"

extern const char cause_of_throttling[];

void declare_waiting_rules(void);

/* Gives the id of the rule that a wait counts for, or NULL. */
const char *cause_of_wait(const struct wait *wait, const struct stack *stack);

#endif
