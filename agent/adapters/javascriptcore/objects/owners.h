/* Gives builtins the names that users know, such as "Array.prototype.sort". A builtin knows only
 * its last word, so the rest comes from where the global object holds it. */
#ifndef JITTOP_JAVASCRIPTCORE_OWNERS_H
#define JITTOP_JAVASCRIPTCORE_OWNERS_H

#include "../vm.h"

/* Gives a function's executable, or the function itself if it has none, or else 0. */
uint64_t jsc_builtin_key(const struct jsc_memory *memory, uint64_t callee);

/* Gives "" for a builtin that no object holds, such as one that only other builtins call. */
const char *jsc_owner_of(struct jsc_vm *vm, uint64_t global, uint64_t key);

/* The prefix is "new " or "". */
const struct function *jsc_builtin(struct jsc_vm *vm, const char *prefix, const char *owner,
                                   const char *name);

#endif
