/* Why a sample of .NET was slow, and what that rests on. */
#ifndef DOTNET_CAUSES_H
#define DOTNET_CAUSES_H

#include "agent/probe/kit/cause.h"
#include "agent/probe/kit/stack.h"

const struct cause *dotnet_classify(void *state, const struct sample *sample,
                                    const struct stack *stack);
void dotnet_explain(void *state, const struct sample *sample, const struct stack *stack,
                    const struct cause *cause, struct evidence *evidence);

#endif
