/* Follows a thread's frames from the innermost to the call by which C++ entered JavaScript. */
#ifndef NODE_WALK_H
#define NODE_WALK_H

#include "agent/adapters/node/builtins.h"
#include "agent/adapters/node/objects/units.h"

enum { RECENT_BITS = 12 };

/* A call from compiled code that a walk has passed lately. Most frames of a stack are such calls,
 * and this takes them in one look-up. It holds for as long as its unit would go unchecked. */
struct recent_call {
    uint64_t address, closure;
    uint32_t drain, trusted;
    const struct stretch *stretch;
};

struct walker {
    struct engine *engine;
    struct units units;
    struct builtins builtins;

    /* These are found by a hash, and end with the era of the store or of the catalog. */
    uint64_t era;
    struct recent_call calls[1 << RECENT_BITS];
    uint64_t closures[1 << RECENT_BITS]; /* that frames of JavaScript had */

    /* These tell of the last sample's innermost frame of JavaScript, if it had one. */
    struct code_unit *unit;
    const struct stretch *stretch;
    uint64_t closure;
};

void v8_walker_open(struct walker *walker, struct engine *engine);

/* Without a layout it tells only the state and the symbol. */
void v8_walk(struct walker *walker, const struct sample *sample, struct stack *stack);

#endif
