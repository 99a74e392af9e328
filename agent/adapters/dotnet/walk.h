/* Gives the frames of a sample, which .NET keeps on the native stack. */
#ifndef DOTNET_WALK_H
#define DOTNET_WALK_H

#include "agent/adapters/dotnet/dotnet.h"
#include "agent/probe/kit/stack.h"

void dotnet_open_walk(struct dotnet *dotnet);
void dotnet_walk(void *state, const struct sample *sample, struct stack *stack);

#endif
