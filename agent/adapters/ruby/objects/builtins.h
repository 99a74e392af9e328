/* Names the work that Ruby does without a frame, as its users know it. */
#ifndef RUBY_BUILTINS_H
#define RUBY_BUILTINS_H

#include "functions.h"
#include "interpreter.h"

/* Tells whether a native function only passes a call on, so that its callee is the better name. */
bool ruby_is_dispatch(const char *symbol);

/* What the cache of a call last held. Either may be 0. */
struct call_site {
    uint64_t class, method;
};

struct call_site ruby_call_site(const struct ruby *ruby, struct instruction instruction);

/* Gives the method that an instruction calls, or the variable or constant that it uses, or NULL. */
const char *ruby_operand_name(const struct ruby *ruby, struct instruction instruction);

/* Gives the method, such as String#==, that the instruction at `pc` has called a helper for. */
const struct function *ruby_frameless_method(struct functions *functions,
                                             const struct interpreter *interpreter,
                                             const struct iseq *iseq, uint64_t pc,
                                             const struct native_stack *native);

#endif
