/* Knows what the program's files say: which patterns are literals, and where its own code assigns
 * each property. A script is read for this only once a question needs it. */
#ifndef NODE_SOURCES_H
#define NODE_SOURCES_H

#include "agent/adapters/common/javascript/names.h"
#include "agent/adapters/node/objects/units.h"

struct sources {
    struct engine *engine;
    struct cache *scripts;     /* that were read */
    struct cache *literals;    /* by the hash of a pattern */
    struct cache *assignments; /* by that of a name */
};

void v8_sources_open(struct sources *sources, struct engine *engine);

/* These are the last two arguments of a regular expression's code. */
struct regexp_call {
    uint64_t isolate, regexp;
};

/* Gives a function such as "/a+/g", or NULL. `caller` is the SharedFunctionInfo that runs it. */
const struct function *v8_regexp_function(struct sources *sources, struct code_unit *unit,
                                          struct regexp_call call, uint64_t caller);

/* Gives the place at which own code assigns the property, or none unless there is exactly one. */
struct place v8_only_assignment(struct sources *sources, uint64_t isolate, uint64_t name);

#endif
