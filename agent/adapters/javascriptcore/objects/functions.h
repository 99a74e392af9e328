/* Remembers the functions that samples meet, and the frames that a place in their code stands for.
 */
#ifndef JITTOP_JAVASCRIPTCORE_FUNCTIONS_H
#define JITTOP_JAVASCRIPTCORE_FUNCTIONS_H

#include "code.h"

struct jsc_known_function {
    struct jsc_function source;
    const struct function *function; /* named "name#hash" as by the VM, unless it is a builtin */
};

/* One frame at a site. Its function was inlined into the next one's. */
struct jsc_level {
    const struct jsc_known_function *known;
    const char *opcode; /* or NULL */
    uint64_t inlined;   /* as in an origin */
    uint32_t bytecode;  /* or UINT32_MAX */
    uint32_t line;      /* or 0 */
    bool is_near;       /* as in a frame */
};

enum { JSC_MOST_INLINED = 32 };

/* A place in a block's code. */
struct jsc_site {
    struct jsc_level *levels; /* innermost first */
    size_t depth;

    /* builtins.c remembers its answers in these. */
    bool has_sought_builtin;
    const struct function *builtin, *callee, *meant;
};

struct jsc_site_key {
    const struct jsc_code *code; /* as it is remembered */
    struct jsc_origin origin;
    enum {
        JSC_AT_ORIGIN,
        JSC_AT_CALL_SITE, /* The origin's bytecode is the number of a call site instead. */
        JSC_ON_ITS_LINE,  /* The origin is only on the same line, so the opcode is not known. */
        JSC_NEAR_ITS_LINE /* It is only the nearest that is known. */
    } how;
};

extern const struct cache_type jsc_function_cache, jsc_site_cache;

/* Gives NULL if a function there cannot be read. */
struct jsc_site *jsc_site_at(struct jsc_vm *vm, struct jsc_site_key key);

/* Gives a level for a function that is known. */
struct jsc_level jsc_level_at(const struct jsc_vm *vm, const struct jsc_known_function *known,
                              uint64_t bytecode);

static inline struct stack_frame jsc_site_frame(const struct jsc_site *site, size_t index,
                                                const char *tier)
{
    const struct jsc_level *level = &site->levels[index];
    return (struct stack_frame){.function = level->known->function,
                                .tier = tier,
                                .line = level->line,
                                .is_inlined = index + 1 < site->depth,
                                .is_near = level->is_near};
}

#endif
