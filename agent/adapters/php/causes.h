/* Why a sample of PHP was slow, and what that rests on. */
#ifndef PHP_CAUSES_H
#define PHP_CAUSES_H

#include "agent/adapters/php/php.h"
#include "agent/probe/kit/cause.h"
#include "agent/probe/kit/stack.h"

void php_open_causes(struct php *php);
const struct cause *php_classify(void *state, const struct sample *sample,
                                 const struct stack *stack);
void php_explain(void *state, const struct sample *sample, const struct stack *stack,
                 const struct cause *cause, struct evidence *evidence);

/* Gives a sentence on why the JIT is off, or NULL if it is not. */
const char *php_why_off(const struct php *php);

#endif
