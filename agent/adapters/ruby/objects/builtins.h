/* Names the work that Ruby does without a frame, as its users know it. */
#ifndef RUBY_BUILTINS_H
#define RUBY_BUILTINS_H

#include "functions.h"
#include "interpreter.h"

struct builtins {
    struct functions *functions;
    const struct interpreter *interpreter;
    struct cache *regexps;
};

void ruby_builtins_open(struct builtins *builtins, struct functions *functions,
                        const struct interpreter *interpreter);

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
const struct function *ruby_frameless_method(struct builtins *builtins, const struct iseq *iseq,
                                             uint64_t pc, const struct native_stack *native);

/* Gives the regular expression that is being matched, if it is among a frame's operands. */
const struct function *ruby_running_regexp(struct builtins *builtins, struct view view,
                                           const struct frame *frame,
                                           const struct native_stack *native);

#endif
