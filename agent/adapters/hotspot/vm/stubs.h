/* Names for the code that the JVM generates for itself: the parts of the interpreter, which it
 * calls codelets, and the routines behind intrinsics. */
#ifndef HOTSPOT_STUBS_H
#define HOTSPOT_STUBS_H

#include "jvm.h"

/* How far a part of the interpreter can be trusted to have the running method's frame at RBP. */
enum codelet_role { CODELET_PLAIN, CODELET_ENTERS, CODELET_LEAVES, CODELET_THROWS };

struct stub {
    struct span code;
    const char *name;
    enum codelet_role role;
};

struct stubs {
    struct jvm *jvm;
    ARRAY(struct stub) codelets, routines;
    const char *opcodes[UINT8_MAX + 1];
    uint64_t routine_list, newest_routine;
    struct texts texts;
};

void hotspot_stubs_open(struct stubs *stubs, struct jvm *jvm);
void hotspot_stubs_close(struct stubs *stubs);

/* Gives NULL if the address is not in the interpreter. */
const struct stub *hotspot_codelet_at(const struct stubs *stubs, uint64_t address);

/* Gives a name such as "jbyte_arraycopy", or NULL. It needs a JVM that is not stripped. */
const char *hotspot_routine_at(struct stubs *stubs, uint64_t address);

#endif
