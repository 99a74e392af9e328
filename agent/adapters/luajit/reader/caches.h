/* Follows the trace cache of each state from outside: its traces, its limits and its flushes. */
#ifndef JITTOP_LUAJIT_CACHES_H
#define JITTOP_LUAJIT_CACHES_H

#include "../reasons.h"
#include "functions.h"

struct caches {
    struct functions *functions;
    struct address_map by_state;
};

void luajit_caches_open(struct caches *self, struct functions *functions);
void luajit_caches_free(struct caches *self);

/* Looks for flushes, of which it can see one a call. Returns whether there seems to be one. */
bool luajit_caches_poll(struct caches *self);

/* Tells whether other traces may now be where this state's traces were at that time. */
bool luajit_was_replaced(const struct caches *self, uint64_t global, uint64_t time);

/* A sample does not always tell which exit it is in. This gives where the last exit leads, if that
 * was also the last one at the poll before. */
struct position luajit_repeated_exit(const struct caches *self, uint64_t global);

/* Brings the code, the limits and the modes up to date. */
void luajit_caches_refresh(struct caches *self);

/* Gives the last place up to `hot` in its function at which a trace hands over to the interpreter,
 * and why. The position has no function if there is none. */
struct position luajit_fallback_before(const struct caches *self, uint64_t global,
                                       struct position hot, const struct reason **reason);

#endif
