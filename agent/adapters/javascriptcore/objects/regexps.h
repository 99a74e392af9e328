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
    const struct function *function; /* a builtin, named as in "/a+b/gi" */
    enum jsc_refusal refusal;
};

extern const struct cache_type jsc_regexp_cache;

/* The frames that do the matching end at the address `end` of the stack. Gives NULL if no regular
 * expression can be proved to be the one. */
const struct jsc_regexp *jsc_regexp_running(struct jsc_vm *vm, const struct sample *sample,
                                            uint64_t end, bool is_compiled);

#endif
