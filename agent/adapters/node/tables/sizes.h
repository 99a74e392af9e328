/* Measures the machine code of each tier, by finding every piece in the executable memory. */
#ifndef NODE_SIZES_H
#define NODE_SIZES_H

#include "agent/adapters/node/objects/code.h"
#include "agent/probe/target/target.h"

struct sizes {
    uint64_t due; /* when to measure next, on CLOCK_MONOTONIC */
    unsigned listed_tiers;
    void (*on_code)(void *data, const struct code *code); /* gets optimised code, or is NULL */
    void *data;
};

/* Measures so seldom that it takes a small fraction of a CPU, however much code there is. `heap` is
 * NULL if V8's objects cannot be read. */
void v8_sizes_refresh(struct sizes *sizes, struct target *target, const struct heap *heap);

#endif
