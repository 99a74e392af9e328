/* Works out how long a thread was blocked, and shares that among the places where it was seen.
 *
 * The amount is what remains of the wall clock after the thread's time on a CPU and in the queue
 * for one. Its clocks are exact only while it is blocked, so time is given out only then. What it
 * waited between two places goes half to each, which is right on average for long and short waits
 * alike. */
#ifndef PROBE_BLOCKED_TIME_H
#define PROBE_BLOCKED_TIME_H

#include <stdint.h>

struct blocked_time {
    uint64_t *cell;     /* of the place where it was last seen, or NULL */
    uint64_t time;      /* up to which all is given out */
    uint64_t busy;      /* its two clocks together, at that time */
    uint64_t looked_at; /* when it was last looked at, blocked or not */
};

/* A look has found the thread for the first time. */
struct blocked_time blocked_time_begin(uint64_t now, uint64_t busy);

/* These take a look that found it blocked at a place, or not blocked. `interval` is the usual time
 * between looks. */
void blocked_time_see(struct blocked_time *blocked, uint64_t *cell, uint64_t now, uint64_t busy,
                      uint64_t interval);
void blocked_time_miss(struct blocked_time *blocked, uint64_t now);

/* It has ended since the last look. */
void blocked_time_end(const struct blocked_time *blocked, uint64_t now);

#endif
