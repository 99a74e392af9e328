/* Walks the JVM's frames in a sample's copy of the stack. */
#ifndef HOTSPOT_WALK_H
#define HOTSPOT_WALK_H

#include "objects/steps.h"
#include "objects/threads.h"

/* What a walk met near the top of the stack, beyond its frames. Any pointer may be NULL. */
struct trail {
    const char *stub; /* the symbol of what the innermost Java frame called, or does in line */

    /* These are of the innermost frame that is no builtin. The steps are NULL in the interpreter.
     */
    const struct method *owner;
    struct java_frame place;
    struct step *step, *caller;
    uint64_t caller_sp;

    bool makes_exception; /* Some frame constructs one. */
};

/* Appends the frames that begin where the native ones of `stack` end. */
struct trail hotspot_walk(struct code_index *index, const struct sample *sample,
                          struct stack *stack);

/* Does the same from the frame that a waiting thread saved when it left Java. */
struct trail hotspot_walk_saved(struct code_index *index, const struct sample *sample,
                                const struct java_thread *thread, struct stack *stack);

#endif
