/* All that is known of one thread's waiting and stalls, and the look that brings it up to date. */
#ifndef PROBE_WAITER_H
#define PROBE_WAITER_H

#include "agent/probe/waiting/blocked_time.h"
#include "agent/probe/waiting/looks.h"
#include "agent/probe/waiting/loops.h"
#include "agent/probe/waiting/quota.h"
#include "agent/probe/waiting/stalls.h"

enum { SYMBOL_SIZE = 64 };

/* Where a thread was seen blocked. */
struct place {
    uint64_t stack_pointer, program_counter;
    uint64_t since, turns; /* when it was first seen in this wait, and its clock of turns then */
    uint32_t stack, holder;
    pid_t holder_tid;
    enum wait_kind kind;
    bool has_frames;
    const char *cause;
    char symbol[SYMBOL_SIZE];

    /* A place whose stack is cut, or whose holder has none yet, is looked at again. */
    uint64_t retry_at;
    unsigned retries;
};

struct waiter {
    pid_t tid;
    bool is_blocked;
    struct place place; /* the last */
    struct blocked_time blocked;
    uint64_t queued;        /* as far as that is in the table */
    struct glimpse ran;     /* its last sample */
    uint64_t *dump_cell;    /* in which it is counted, or NULL */
    const uint64_t *dumped; /* the cell of the wait that this stands for */
    struct {
        uint64_t turns;
        uint32_t stack;
    } holding; /* where it was last found blocked with a lock that another waits for */

    bool runs_program; /* It is the main thread, or has been seen with a frame. */
    bool is_event_loop, was_idle_in_loop;
    struct loop loop;
    uint64_t searches, loop_sought_at, idle_in_loop;
    struct turns turns;
    struct stall collection; /* the collector's latest run on this thread */
    uint64_t collected;      /* the CPU time of that */
    uint64_t collection_number;
    struct stalls *stalls; /* or NULL while it can have none */
};

/* What the waiters of a target share. */
struct waiters {
    struct looker looker;
    struct quota quota;
    struct address_map by_tid;   /* of pointers */
    struct address_map stalling; /* those of them that have `stalls` */
    struct address_map holders;  /* the latest glimpse of one, by the stack that waits for it */
    struct address_map pools;    /* the seen_waits of each, by the address of its name */
    uint64_t sampled;            /* the CPU time of samples, until it is taken */
    uint64_t interval;           /* between looks, of late */
    uint64_t still_until; /* No thread but helpers has run between its last look and this time. */
    uint64_t busy_at;     /* when a brief wait that was not idle was last seen */
    uint64_t news_at;     /* when a thread was last seen at another place than before */
    bool has_looked;      /* at all threads, so any other is new */
    bool wants_samples;   /* of a thread that holds a lock */
};

struct waiter *waiter_get(struct waiters *waiters, pid_t tid);
void waiter_free(struct waiter *waiter);

static inline bool waiter_has_timed_loop(const struct waiter *waiter)
{
    return waiter->is_event_loop && waiter->loop.clock;
}

/* Says whether that took any work, which it does not for a thread that is still where it was. */
bool waiter_look(struct waiters *waiters, struct waiter *waiter);

/* Counts its time up to now without a look, where that can be done. */
void waiter_catch_up(struct waiters *waiters, struct waiter *waiter);

/* Counts the last time of a thread that has ended, and frees the waiter. */
void waiter_end(struct waiters *waiters, struct waiter *waiter);

/* Takes a sample that has just been walked. */
void waiter_note_sample(struct waiters *waiters, const struct sample *sample, uint32_t stack,
                        uint64_t worth);

/* Gives its labels in "jittop.waits" or "jittop.dump". */
struct profile_row waiter_row(struct waiters *waiters, const struct waiter *waiter);

#endif
