/* Tells which builtin a frame or a call is. */
#ifndef JITTOP_JAVASCRIPTCORE_BUILTINS_H
#define JITTOP_JAVASCRIPTCORE_BUILTINS_H

#include "functions.h"

/* A native function that JavaScript can call. */
struct jsc_host {
    uint64_t key; /* its executable, or itself if it has none */
    const char *name;
    const struct function *called, *constructed; /* NULL until it is known who holds it */
};

extern const struct cache_type jsc_host_cache;

/* Gives NULL unless the cell is a native function with a name. */
struct jsc_host *jsc_host_at(struct jsc_vm *vm, uint64_t callee);

/* Gives the function of a host's frame, whose caller has this global object, or 0. */
const struct function *jsc_host_function(struct jsc_vm *vm, struct jsc_host *host, uint64_t global,
                                         bool is_constructed);

/* Optimised code calls the helpers of many builtins directly, without a frame. This gives the
 * builtin that a site calls by name, or NULL. */
const struct function *jsc_builtin_called(struct jsc_vm *vm, const struct jsc_code *code,
                                          struct jsc_site *site);

/* Some builtins end in a tail call of a private helper, such as stringSplitFast. For such a callee
 * this gives the builtin that the site names, and otherwise the callee. */
const struct function *jsc_builtin_meant(struct jsc_vm *vm, struct jsc_site *site,
                                         const struct function *callee);

/* Gives the last word of a builtin's name, as in "sort". */
const char *jsc_builtin_word(const struct function *builtin);

#endif
