/* Walks the JVM's frames in a sample's copy of the stack. */
#ifndef HOTSPOT_WALK_H
#define HOTSPOT_WALK_H

#include "callers.h"

/* Appends the frames that begin where the native ones of `stack` end. */
struct trail hotspot_walk(struct code_index *index, const struct sample *sample,
                          struct stack *stack);

/* Does the same from the frame that a waiting thread saved when it left Java. */
struct trail hotspot_walk_saved(struct code_index *index, const struct sample *sample,
                                const struct java_thread *thread, struct stack *stack);

#endif
