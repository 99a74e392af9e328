/* Knows what the program's files say: which patterns are literals, and where its own code assigns
 * each property. A script is read for this only once a question needs it. */
#ifndef NODE_SOURCES_H
#define NODE_SOURCES_H

#include "agent/adapters/node/objects/engine.h"

struct sources {
    struct engine *engine;
    struct cache *scripts;     /* that were read */
    struct cache *literals;    /* by the hash of a pattern */
    struct cache *assignments; /* by that of a name */
};

void v8_sources_open(struct sources *sources, struct engine *engine);

/* Writes the name of a regular expression. `function` is the SharedFunctionInfo that runs it. */
const char *v8_name_pattern(struct sources *sources, uint64_t isolate, uint64_t function,
                            uint64_t pattern, unsigned flags, char name[PATTERN_SIZE]);

/* Gives the place at which own code assigns the property, or none unless there is exactly one. */
struct place v8_only_assignment(struct sources *sources, uint64_t isolate, uint64_t name);

#endif
