/* The timers that sample the threads, kept so that every microsecond of CPU time is equally likely
 * to be sampled.
 *
 * A thread has a timer on each CPU, which runs only while the thread does. Left alone, that is
 * unfair in three ways, and each has its remedy here.
 *
 *  - A timer first fires after a whole period, which a thread of a large pool may never reach. So
 *    the first period is drawn at random, and the timer gets a whole one once it has fired.
 *  - A program may keep step with the period. So a timer that fires often gets another.
 *  - A new thread or fork inherits its parent's timers, with the period that they have just then,
 *    and such copies cannot be changed. So it is soon given timers of its own, and the parent's are
 *    renewed, which ends the copies. If heirs end before that, their parent keeps its first period
 *    for a while, so that they inherit a random one.
 *
 * Each switch of threads stops one timer and starts another, which costs the host microseconds. So
 * where threads switch very often, the timers are paced: they are on for only a part of the time.
 */
#ifndef PROBE_TIMERS_H
#define PROBE_TIMERS_H

#include "agent/probe/sampler/rings.h"
#include "agent/probe/sampler/threads.h"

struct timers {
    struct rings rings;
    struct deputy *deputy;
    struct threads *threads;
    struct event event; /* Its period is the mean. */

    struct address_map by_tid;
    struct address_map credits; /* of timers that have their first period, by the writer's id */
    VECTOR(pid_t) fired;        /* the threads whose timers may need another period */
    uint32_t draw;

    bool wants_renewal, has_brief_heirs;
    uint64_t rest_until;
    size_t threads_left_out; /* that could not be given timers at the last renewal */

    bool is_off;
    uint64_t on_from, off_at; /* when they were last turned on, and last seen off, or 0 */
    uint64_t paid_until;      /* when the switches so far will have been few enough */
};

/* Kernel time is sampled too where that is allowed. After a failure nothing is open. */
struct refusal timers_open(struct timers *timers, struct event event, size_t ring_size);
void timers_close(struct timers *timers);

/* Gives the nanoseconds that a sample from the ring at `index` stands for. That is 0 for one that
 * only came because of a short first period, or of a thread that has two timers for a moment. */
uint64_t timers_weigh(struct timers *timers, size_t index, struct record_origin origin,
                      uint64_t first_period);

/* A thread that runs for less than this on a CPU gets no sample there. */
uint64_t timers_shortest_period(const struct timers *timers);

/* These take what the records tell. A thread of a fork is sampled until `ends_at`, and one of the
 * target has 0 there. */
void timers_note_birth(struct timers *timers, pid_t parent, pid_t tid, uint64_t ends_at);
void timers_note_end(struct timers *timers, pid_t tid);

/* From the next renewal on, each sample wakes the reader of its ring. */
void timers_wake_at_once(struct timers *timers);

/* Takes the most switches that one CPU has had since the last call, and turns the timers off or on.
 * Gives for how long they will be off if it has just turned them off, and otherwise 0. */
uint64_t timers_pace(struct timers *timers, uint64_t switches);

/* Says whether they have been off of late, so that samples and records are missing. */
bool timers_are_paced(const struct timers *timers);

/* Changes periods and renews timers, as the records since the last call demand. */
void timers_tend(struct timers *timers);

#endif
