/* Names for the code that the JVM generates for itself: the parts of the interpreter, which it
 * calls codelets, and the routines behind intrinsics. */
#ifndef HOTSPOT_STUBS_H
#define HOTSPOT_STUBS_H

#include "blobs.h"

/* How far a part of the interpreter can be trusted to have the running method's frame at FP. */
enum codelet_role { CODELET_PLAIN, CODELET_ENTERS, CODELET_LEAVES, CODELET_THROWS, CODELET_LOCKS };

enum { STUB_NAME_SIZE = 48 };

struct stub {
    struct span code;
    char name[STUB_NAME_SIZE];
    enum codelet_role role;
};

struct stubs {
    struct jvm *jvm;
    VECTOR(struct stub) codelets, routines;
    char opcodes[UINT8_MAX + 1][STUB_NAME_SIZE]; /* as javac wrote them, or "" */
    uint8_t formats[UINT8_MAX + 1];              /* of each opcode; see bytecode.c */
    uint64_t routine_list, newest_routine;
    uint64_t entry_return; /* where a method that native code called returns to, or 0 */
};

void hotspot_stubs_open(struct stubs *stubs, struct jvm *jvm);
void hotspot_stubs_close(struct stubs *stubs);

/* Gives NULL if the address is not in the interpreter. */
const struct stub *hotspot_codelet_at(const struct stubs *stubs, uint64_t address);

/* Gives a routine such as "jbyte_arraycopy", or NULL. It needs a JVM that is not stripped. */
const struct stub *hotspot_routine_at(struct stubs *stubs, uint64_t address);

/* Gives what a Java programmer calls to run a routine or a helper of this name, or NULL. */
const struct function *hotspot_builtin_named(struct store *store, const char *name, bool is_native);

/* Gives the symbol of a helper that the interpreter calls where compiled code has a stub, or NULL.
 */
const char *hotspot_helper_symbol(const char *name);

#endif
