/* What a blocked thread's system call tells of its wait. */
#ifndef PROBE_CALLS_H
#define PROBE_CALLS_H

#include "agent/probe/kit/stack.h"
#include "agent/probe/kit/wait.h"

/* The symbol of a wait on a condition variable or the like, until a reader tells what it is for. */
extern const char unknown_condition[];

/* Takes the text of /proc/PID/task/TID/syscall, and fills in the wait and the registers that it
 * has. Returns false if the thread is not blocked. */
bool call_parse(const char *text, struct wait *wait, uint64_t registers[REGISTERS]);

/* A reader's patterns, and which of them each name has been found to match. */
struct wait_matcher {
    const struct wait_pattern *patterns; /* or NULL */
    struct address_map rows;
};

struct wait_matcher wait_matcher_for(const struct wait_pattern *patterns);
void wait_matcher_close(struct wait_matcher *matcher);

/* Corrects a wait by its stack, as wait.h says. */
void wait_correct(struct wait *wait, struct wait_matcher *matcher, const struct stack *stack);

#endif
