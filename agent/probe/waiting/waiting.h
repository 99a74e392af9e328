/* Fills the tables "jittop.waits", "jittop.dump" and "jittop.stalls".
 *
 * It looks at all threads in rounds, at random times. A thread that has not run since its last look
 * is still where it was, and costs nothing. The rounds come as often as a small budget allows, and
 * an event loop is also looked at between them. */
#ifndef PROBE_WAITING_H
#define PROBE_WAITING_H

#include "agent/probe/waiting/waiter.h"

struct waiting {
    struct waiters waiters;
    struct stalls pauses;
    uint64_t round_at, look_at; /* when the next is due */
    uint64_t opened_at, last_round_at;
    uint64_t paid_until; /* The rounds so far keep to the budget if none comes before this. */
    uint64_t usual_cost; /* of a round */
};

struct waiting *waiting_open(struct sampler *sampler, struct resolver *resolver);
void waiting_close(struct waiting *waiting);

/* Call this at `look_at`, right after the rings were emptied. `ran_at` is when the target was last
 * seen to have run. */
void waiting_look(struct waiting *waiting, uint64_t ran_at);

/* Call this after each drain, since a stall takes its stack from the samples. */
void waiting_show_stalls(struct waiting *waiting);

/* Brings the tables up to date. */
void waiting_refresh(struct waiting *waiting);

#endif
