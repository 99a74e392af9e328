/* Finds the regular expression that a sample is matching. */
#ifndef JITTOP_JAVASCRIPTCORE_REGEXPS_H
#define JITTOP_JAVASCRIPTCORE_REGEXPS_H

#include "../vm.h"

/* What in a pattern keeps the JIT from compiling it, if it has not. */
enum jsc_refusal {
    JSC_UNKNOWN_REFUSAL,
    JSC_LOOKBEHIND,
    JSC_REFERENCE,
    JSC_COUNTED_GROUP,
    JSC_REFUSALS
};

struct jsc_regexp {
    const char *pattern; /* as in "/a+b/gi"; it may hold the program's data */
    uint64_t hash;
    bool may_be_literal, was_sought;
    enum jsc_refusal refusal;
};

extern const struct cache_type jsc_regexp_cache;

/* The frames that do the matching end at the address `end` of the stack. Gives NULL if no regular
 * expression can be proved to be the one. */
struct jsc_regexp *jsc_regexp_running(struct jsc_vm *vm, const struct sample *sample, uint64_t end,
                                      bool is_compiled);

struct jsc_literals jsc_literals_open(struct jsc_vm *vm);

/* Gives a name that is fit to be shown. `caller` is the function that runs it, or NULL. */
const char *jsc_regexp_name(struct jsc_vm *vm, struct jsc_regexp *regexp,
                            const struct jsc_function *caller);

#endif
