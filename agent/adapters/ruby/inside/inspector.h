/* Reads the JIT's statistics without running any Ruby code.
 *
 * Calling RubyVM::YJIT.runtime_stats would check for interrupts, and inside a postponed job Ruby
 * drops the exception that this raises: the application would lose its Timeout. It would also show
 * in TracePoints and in the statistics themselves. So the method's C primitive is called instead.
 */
#ifndef RUBY_INSPECTOR_H
#define RUBY_INSPECTOR_H

#include "../tables/memory.h"
#include "locations.h"

#include <limits.h>

/* A JIT that this Ruby was built with. A primitive that it lacks is NULL. */
struct source {
    const struct jit *jit;
    VALUE module;
    ruby_primitive stats, shape_count, locations;
};

enum { MOST_SOURCES = 2 };

struct inspector {
    struct source sources[MOST_SOURCES];
    size_t source_count;
    const struct source *active; /* NULL until a JIT is on, which may happen at any time */

    VALUE nil;
    VALUE opcodes;     /* RubyVM::INSTRUCTION_NAMES */
    VALUE first_stats; /* for its keys */
    bool turned_on;    /* jittop started YJIT or its stats mode. */
    bool is_counting;  /* The JIT is in stats mode. */
    bool key_by_key;
    const char *canary; /* any instruction sequence, to see what tracing has done to all of them */
    char folder[PATH_MAX]; /* the working folder at the start, to which a script's path is relative
                            */

    struct statistics statistics;
    struct jit_memory memory;
    struct locations locations;
};

enum sample_flags {
    PASS_OVER = 0, /* What has grown and is not yet published is not counted. */
    COUNT = 1,
    INTERRUPTING = 2, /* Asking for this sample interrupted the program. */
    LAST = 4,
};

/* Takes a sample, with the GVL, and raises nothing. Returns false if Ruby failed to give one. */
bool inspector_sample(struct inspector *inspector, unsigned flags);

/* Takes what memory alone tells of a JIT that a sample has found. Any thread may do so. */
void inspector_glance(struct inspector *inspector);

/* Says on screen why there is nothing to see, if the first sample found no JIT. */
void inspector_explain_absence(const struct inspector *inspector);

#endif
