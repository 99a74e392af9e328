/* Names the regular expression that a sample is matching.
 *
 * One that was built at run time may hold the program's data, and Ruby keeps no mark of how it was
 * made. So a pattern is shown only if a source file on the stack has it as a literal. */
#ifndef RUBY_REGEXPS_H
#define RUBY_REGEXPS_H

#include "agent/probe/kit/stack.h"
#include "frames.h"

struct regexps {
    const struct ruby *ruby;
    struct cache *objects;
    struct cache *sources; /* by the store's text of a path */
};

void ruby_regexps_open(struct regexps *regexps, const struct ruby *ruby);

/* Puts the regular expression before the stack's frames, if it is among the operands of `frame`. */
void ruby_add_regexp(struct regexps *regexps, const struct sample *sample,
                     const struct frame *frame, struct stack *stack);

#endif
