/* Fills the tables "jittop.waits", "jittop.dump" and "jittop.stalls".
 *
 * It looks at all threads in rounds, at random times. A thread that has not run since its last look
 * is still where it was, and costs nothing. A round goes on as fast as a small budget allows, so
 * with many busy threads it takes longer. An event loop is looked at in every step of it. */
#ifndef PROBE_WAITING_H
#define PROBE_WAITING_H

#include "agent/probe/waiting/waiter.h"

struct waiting {
    struct waiters waiters;
    struct stalls pauses;
    uint64_t opened_at;
    uint64_t look_at; /* when waiting_look is due */

    VECTOR(pid_t) round; /* the threads that are left of it */
    uint64_t round_began;
    uint64_t looked_at, round_at; /* when it last went on, and when it will */
    int64_t credit;               /* in nanoseconds of the probe's CPU time */
    uint64_t savings;
    bool is_hurried; /* A thread needs looks even if it does not run. */
    bool has_refreshed;
};

struct waiting *waiting_open(struct sampler *sampler, struct resolver *resolver);
void waiting_close(struct waiting *waiting);

/* Call this at `look_at`, right after the rings were emptied. `ran_at` is when the target was last
 * seen to have run. */
void waiting_look(struct waiting *waiting, uint64_t ran_at);

/* Call this after each drain, since a stall takes its stack from the samples. */
void waiting_show_stalls(struct waiting *waiting);

/* Call this before the threads are scanned, which drops what is known of those that have ended. */
void waiting_forget_ended(struct waiting *waiting);

/* Brings the tables up to date. */
void waiting_refresh(struct waiting *waiting);

#endif
