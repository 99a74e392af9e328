/* Follows the trace cache of each state from outside: its traces, exits, limits and flushes. */
#ifndef JITTOP_LUAJIT_CACHES_H
#define JITTOP_LUAJIT_CACHES_H

#include "../objects/threads.h"
#include "../objects/traces.h"
#include "tables.h"

struct caches {
    const struct functions *functions;
    size_t exit_rows;
    struct address_map by_state;
    uint64_t last_flush; /* when one was last seen, or 0 */
};

void luajit_caches_open(struct caches *self, const struct functions *functions);
void luajit_caches_free(struct caches *self);

/* Both look for flushes, of which they can see one a call. The first returns whether traces may be
 * gone that ran since the last poll. */
bool luajit_caches_poll(struct caches *self);
void luajit_caches_sample(struct caches *self, const struct running *running, uint64_t time);

/* Tells whether a flush was so recent that it explains why code is interpreted and compiled. */
bool luajit_is_refilling(const struct caches *self, uint64_t time);

/* Brings the code, the exits, the limits and the modes up to date. */
void luajit_caches_refresh(struct caches *self);

/* Gives the last site up to `hot` in its function at which a trace hands over to the interpreter,
 * and why, or NULL. */
const struct site *luajit_fallback_before(const struct caches *self, uint64_t global,
                                          const struct site *hot, const struct reason **reason);

#endif
