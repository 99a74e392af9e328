/* Names the machine code of a regular expression by its pattern. */
#ifndef NODE_REGEXP_H
#define NODE_REGEXP_H

#include "agent/adapters/node/objects/units.h"

/* Gives a function such as "/a+/g", from the argument that the code got, or NULL. */
const struct function *v8_regexp_pattern(const struct engine *engine, struct code_unit *unit,
                                         uint64_t argument);

#endif
