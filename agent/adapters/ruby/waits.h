/* Tells what a blocked thread waits for, from the method that it is in and from Ruby's scheduler.
 */
#ifndef RUBY_WAITS_H
#define RUBY_WAITS_H

#include "agent/probe/kit/wait.h"
#include "walk.h"

/* The stack is the one that was last walked. */
void ruby_explain_wait(const struct walker *walker, const struct sample *sample,
                       const struct stack *stack, struct wait *wait);

/* Gives the name that the program has given a thread, or NULL. */
const char *ruby_thread_name(struct walker *walker, pid_t tid);

#endif
