/* Works out how long a thread was blocked, and shares that among the places where it was seen.
 *
 * The amount is what remains of the wall clock after the thread's time on a CPU and in the queue
 * for one. Its clocks are exact only while it is blocked, so time is given out only then.
 *
 * Switch records tell when a wait that was seen began and ended, so that has its exact length. Each
 * wait in between goes to the last place that was seen with a wait of about its length. One of many
 * threads is seldom seen, so the places of its pool count too. Without records, the time between
 * two places goes half to each, which is right on average. */
#ifndef PROBE_BLOCKED_TIME_H
#define PROBE_BLOCKED_TIME_H

#include "agent/probe/sampler/threads.h"

/* For each class of length, the cell of the last wait that was seen, or NULL. */
struct seen_waits {
    uint64_t *cells[WAIT_CLASSES];
};

struct blocked_time {
    uint64_t *cell;              /* of the place where it was last seen, or NULL */
    uint64_t since;              /* when that wait began, or 0 */
    uint64_t time;               /* up to which all is accounted for */
    struct thread_clocks clocks; /* at that time */
    uint64_t looked_at;          /* when it was last looked at, blocked or not */
    struct seen_waits seen;
    uint64_t unseen[WAIT_CLASSES]; /* time that has no place of its length to go to yet */
};

/* What is known of a thread at a look. Without records, the log and `blocked_at` are zero. */
struct sighting {
    uint64_t time;
    struct thread_clocks clocks;
    struct wait_log log;        /* since the last sighting */
    uint64_t blocked_at;        /* when its present wait began */
    uint64_t interval;          /* the usual time between looks */
    struct seen_waits *of_pool; /* or NULL */
};

struct blocked_time blocked_time_begin(uint64_t time, struct thread_clocks clocks);

/* These take a look that found it blocked at a place, or not blocked. */
void blocked_time_see(struct blocked_time *blocked, uint64_t *cell, struct sighting sighting);
void blocked_time_miss(struct blocked_time *blocked, uint64_t now);

/* It has not run from the last sighting until this time. */
void blocked_time_stay(struct blocked_time *blocked, uint64_t now);

/* It is blocked again, but its turn to be looked at is far off. It is taken to do as it did. */
void blocked_time_assume(struct blocked_time *blocked, struct sighting sighting);

/* It has ended since the last look, so the sighting has no clocks. */
void blocked_time_end(const struct blocked_time *blocked, struct sighting sighting);

#endif
