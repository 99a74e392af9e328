/* Limits how often an event is listened to, so that it costs a small part of the CPU time. */
#ifndef JITTOP_LUAJIT_ALLOWANCE_H
#define JITTOP_LUAJIT_ALLOWANCE_H

#include "agent/adapters/common/clock.h"

#include <stdbool.h>

typedef struct allowance {
    uint64_t spacing; /* the least nanoseconds from one event to the next, in the long run */
    uint64_t debt;    /* what the events so far have used beyond that */
    uint64_t clock;   /* the thread's CPU time when the debt was last settled */
    unsigned events, pauses;
} allowance;

/* The clock goes back in a forked child, and when a state moves to another thread. */
static inline void allowance_settle(allowance *self)
{
    uint64_t now = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    uint64_t earned = now > self->clock ? now - self->clock : 0;
    self->debt -= earned < self->debt ? earned : self->debt;
    self->clock = now;
}

/* Counts an event, and returns false if there have been too many, even for a burst. Counts are a
 * lower bound from the first pause on, so the later ones may as well be longer. */
static inline bool allowance_spend(allowance *self)
{
    enum { BATCH = 1024, MOST_DEBT = NANOSECONDS_PER_SECOND, MOST_DOUBLINGS = 2 };
    if (++self->events % BATCH)
        return true;
    self->debt += BATCH * self->spacing;
    allowance_settle(self);
    if (self->debt < MOST_DEBT)
        return true;
    self->debt <<= self->pauses;
    self->pauses += self->pauses < MOST_DOUBLINGS;
    return false;
}

static inline bool allowance_is_restored(allowance *self)
{
    allowance_settle(self);
    return !self->debt;
}

#endif
