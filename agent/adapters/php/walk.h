/* Gives the frames of a sample, which PHP keeps on a stack of its own. */
#ifndef PHP_WALK_H
#define PHP_WALK_H

#include "agent/probe/kit/capture.h"
#include "agent/probe/kit/stack.h"

void php_capture(const void *state, const struct sample *sample, struct capture *capture);
void php_walk(void *state, const struct sample *sample, struct stack *stack);

#endif
