/* Follows a thread's frames from the innermost to the call by which C++ entered JavaScript. */
#ifndef NODE_WALK_H
#define NODE_WALK_H

#include "agent/adapters/node/builtins.h"
#include "agent/adapters/node/objects/recent.h"
#include "agent/adapters/node/objects/sources.h"

struct walker {
    struct engine *engine;
    struct units units;
    struct builtins builtins;
    struct recent recent;
    struct sources sources;

    /* These tell of the last sample's innermost frame of JavaScript, if it had one. */
    struct code_unit *unit;
    const struct stretch *stretch;
    uint64_t closure;
};

void v8_walker_open(struct walker *walker, struct engine *engine);

/* Without a layout it tells only the state and the symbol. */
void v8_walk(struct walker *walker, const struct sample *sample, struct stack *stack);

#endif
