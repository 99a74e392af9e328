/* Turns a sample into frames. */
#ifndef RUBY_WALK_H
#define RUBY_WALK_H

#include "agent/probe/kit/stack.h"
#include "objects/builtins.h"
#include "objects/collector.h"
#include "objects/regexps.h"
#include "tiers.h"

/* What the last walk found besides the stack. */
struct walked {
    uint64_t thread; /* or 0 */

    /* These are of the innermost frame that has bytecode, even if it is a builtin's. */
    struct iseq *iseq; /* or NULL */
    struct frame frame;
    uint64_t pc;
    bool has_compiled_call; /* Its compiled code has made the native calls. */

    struct iseq *compiled; /* the iseq of the stack's `code_address` */

    struct frame c_frame;   /* the innermost frame, if that is a C method's; or else zeroed */
    uint64_t youngest_file; /* when the latest file whose top level is running was first seen */
};

struct walker {
    struct ruby ruby;
    struct interpreter interpreter;
    struct collector collector; /* It is empty if Ruby has its symbols. */
    struct jit_state jit;
    struct threads threads;
    struct functions functions;
    struct places places;
    struct regexps regexps;

    struct walked last;
    uint64_t samples_in_vm, samples_named;
};

void ruby_walk(struct walker *walker, const struct sample *sample, struct stack *stack);

#endif
