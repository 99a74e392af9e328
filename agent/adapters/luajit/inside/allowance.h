/* Limits how often an event is listened to, so that its cost stays a small part of the time. */
#ifndef JITTOP_LUAJIT_ALLOWANCE_H
#define JITTOP_LUAJIT_ALLOWANCE_H

#include "agent/adapters/common/clock.h"

#include <stdbool.h>

typedef struct allowance {
    uint64_t spacing;     /* the least nanoseconds from one event to the next, in the long run */
    uint64_t spent_until; /* when the events so far would have ended at that spacing */
    unsigned events;
} allowance;

/* The allowance of this many nanoseconds can be saved up for a burst. */
enum { SAVED_UP = NANOSECONDS_PER_SECOND / 4 };

/* Counts an event, and returns false if there have been too many. */
static inline bool allowance_spend(allowance *self)
{
    enum { BATCH = 1024 };
    if (++self->events % BATCH)
        return true;
    uint64_t now = clock_nanoseconds(CLOCK_MONOTONIC);
    if (self->spent_until + SAVED_UP < now)
        self->spent_until = now - SAVED_UP;
    self->spent_until += BATCH * self->spacing;
    return self->spent_until <= now;
}

static inline bool allowance_is_restored(const allowance *self)
{
    return self->spent_until + SAVED_UP < clock_nanoseconds(CLOCK_MONOTONIC);
}

#endif
