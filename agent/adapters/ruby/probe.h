/* Reads the JIT's statistics without running any Ruby code.
 *
 * Calling RubyVM::YJIT.runtime_stats would check for interrupts, and inside a postponed job Ruby
 * drops the exception that this raises: the application would lose its Timeout. It would also show
 * in TracePoints and in the statistics themselves. So the method's C primitive is called instead.
 */
#ifndef PROBE_H
#define PROBE_H

#include "locations.h"
#include "statistics.h"

/* A JIT that this Ruby was built with. A primitive that it lacks is NULL. */
struct source {
    const struct jit *jit;
    VALUE module;
    ruby_primitive stats, shape_count, locations;
};

enum { MOST_SOURCES = 2 };

struct probe {
    struct source sources[MOST_SOURCES];
    size_t source_count;
    const struct source *active; /* NULL until a JIT is on, which may happen at any time */

    VALUE nil;
    VALUE opcodes;     /* RubyVM::INSTRUCTION_NAMES */
    VALUE canary;      /* any instruction sequence, to see what tracing has done to all of them */
    VALUE first_stats; /* for its keys */
    bool turned_on;    /* jittop started the JIT */
    bool key_by_key;
    int64_t exhausted_bytes;

    struct statistics statistics;
    struct locations locations;
};

/* Takes a sample, with the GVL, and raises nothing. Without `count`, what has grown and is not yet
 * published is passed over. Returns false if Ruby failed to give one. */
bool probe_sample(struct probe *probe, bool count);

/* Says on screen why there is nothing to see, if the first sample found no JIT. */
void probe_explain_absence(const struct probe *probe);

#endif
