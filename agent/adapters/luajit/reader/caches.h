/* Follows the trace cache of each state from outside: its traces, its limits and its flushes. */
#ifndef JITTOP_LUAJIT_CACHES_H
#define JITTOP_LUAJIT_CACHES_H

#include "../reasons.h"
#include "functions.h"

struct caches {
    struct functions *functions;
    struct address_map by_state;
};

void luajit_caches_open(struct caches *caches, struct functions *functions);
void luajit_caches_free(struct caches *caches);

/* Looks for flushes, of which it can see one a call. */
void luajit_caches_poll(struct caches *caches);

/* Brings the code, the fallbacks, the limits and the modes up to date. */
void luajit_caches_refresh(struct caches *caches);

/* Gives where a trace of this function hands over to the interpreter, and why. The position has
 * no function if none does. */
struct position luajit_fallback_in(const struct caches *caches, uint64_t global, uint64_t function,
                                   const struct reason **reason);

#endif
