/* Says what a blocked thread of .NET waits for. */
#ifndef DOTNET_WAITS_H
#define DOTNET_WAITS_H

#include "agent/probe/kit/stack.h"
#include "agent/probe/kit/wait.h"

extern const struct wait_pattern dotnet_wait_patterns[];

void dotnet_explain_wait(void *state, const struct sample *sample, const struct stack *stack,
                         struct wait *wait);

#endif
