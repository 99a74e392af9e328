/* Reads the roots of an isolate, which are the objects that V8 itself keeps, by their names. */
#ifndef NODE_ROOTS_H
#define NODE_ROOTS_H

#include "agent/adapters/node/objects/engine.h"

/* `isolate` points to the start of one, or a little past it. Gives 0 if there is no such root. */
uint64_t v8_root(struct engine *engine, uint64_t isolate, const char *name);

#endif
