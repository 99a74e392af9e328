/* What a blocked thread of JavaScriptCore waits for. */
#ifndef JITTOP_JAVASCRIPTCORE_WAITS_H
#define JITTOP_JAVASCRIPTCORE_WAITS_H

#include "agent/probe/kit/stack.h"
#include "agent/probe/kit/wait.h"

extern const struct wait_pattern jsc_wait_patterns[];

void jsc_explain_wait(void *state, const struct sample *sample, const struct stack *stack,
                      struct wait *wait);

#endif
