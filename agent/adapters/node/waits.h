/* Tells what Node's threads are for, and what they wait for. */
#ifndef NODE_WAITS_H
#define NODE_WAITS_H

#include "agent/probe/kit/stack.h"
#include "agent/probe/kit/wait.h"

extern const struct wait_pattern node_wait_patterns[];

/* `is_main` says that the thread is the process's first. */
void node_explain_wait(const struct sample *sample, const struct stack *stack, bool is_main,
                       struct wait *wait);

/* Before Node 24 every thread is called "node". This gives the job of one that is not the first,
 * from a stack of its own, or NULL. */
const char *node_thread_job(const struct stack *stack);

/* On a helper thread, the outermost function of the compiler or the collector says which job it
 * is. The innermost would spread the time over thousands of rows. */
void node_name_job(struct stack *stack);

#endif
