/* Walks the JVM's frames in a sample's copy of the stack. */
#ifndef HOTSPOT_FRAMES_H
#define HOTSPOT_FRAMES_H

#include "cache.h"
#include "methods.h"
#include "stubs.h"

/* All that is needed to say what an address is. */
struct code_index {
    struct jvm jvm;
    struct code_cache cache;
    struct methods methods;
    struct stubs stubs;
};

struct java_frame {
    const struct method *method; /* or NULL */
    int32_t bci;
    const char *tier; /* NULL in the interpreter */
};

/* What a thread was doing. */
struct activity {
    enum cpu_state state;
    const char *symbol, *opcode;

    /* In Java code this is the innermost method. In a helper it is the innermost that is not the
     * JDK's, if the copy of the stack reaches one, since that line asked for the work. */
    struct java_frame place;

    /* In Java code, these are the method whose frame it is and its level, 0 in the interpreter. */
    const struct method *owner;
    uint32_t level;
};

/* Starts from the first frame that is in the code cache. */
struct activity hotspot_activity(struct code_index *index, const struct sample *sample,
                                 const struct native_frame *start);

#endif
