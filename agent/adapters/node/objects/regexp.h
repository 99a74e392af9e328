/* Names the machine code of a regular expression by its pattern. */
#ifndef NODE_REGEXP_H
#define NODE_REGEXP_H

#include "agent/adapters/node/objects/sources.h"
#include "agent/adapters/node/objects/units.h"

/* These are the last two arguments of such code. */
struct regexp_call {
    uint64_t isolate, regexp;
};

/* Gives a function such as "/a+/g", or NULL. `caller` is the SharedFunctionInfo that runs it. */
const struct function *v8_regexp_function(struct sources *sources, struct code_unit *unit,
                                          struct regexp_call call, uint64_t caller);

#endif
