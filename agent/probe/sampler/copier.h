/* Copies what the kernel's sample lacks, while the sampled thread stands still.
 *
 * A copier is a thread of the probe that is pinned to one CPU and woken by each sample there. The
 * scheduler runs it in the sampled thread's place, so that thread's memory stays put while the
 * copier reads it. Whether it really did is told by the records of context switches. */
#ifndef PROBE_COPIER_H
#define PROBE_COPIER_H

#include "agent/probe/kit/capture.h"
#include "agent/probe/sampler/rings.h"

#include <stdatomic.h>

enum { DEEPEST_STACK = 256 * 1024, STACK_ENDS = 1024 };

/* What all copiers share. */
struct copy_orders {
    struct deputy *deputy;
    int memory; /* the target's */
    int alarm;  /* an eventfd, with which a copier asks to have the rings emptied */
    size_t stack_size;

    /* The reader's own, or NULL. */
    void (*capture)(const void *state, const struct sample *sample, struct capture *capture);
    const void *state;

    /* Where the stack ends, for threads whose stack is deeper than a sample's, by their id. */
    _Atomic uint64_t stack_ends[STACK_ENDS];
};

/* It holds if it is proven, or if the thread ran on no CPU from the sample until `ended`. */
struct copy {
    uint64_t position; /* of the sample in the ring */
    uint64_t stopped, ended;
    bool is_proven;        /* The thread is known not to have left its system call. */
    const uint8_t *deeper; /* what follows the sample's own bytes of the stack */
    size_t deeper_size;
    struct capture capture;
};

struct copier;

/* Keeps the right to a real-time priority for copiers that start after the privileges are gone. */
void copier_reserve_priority(void);

/* Gives NULL if no thread can be started. */
struct copier *copier_start(const struct copy_orders *orders, const struct ring *ring);
void copier_stop(struct copier *copier);

/* Between these two the ring is the caller's, who then has taken all of the copies. The first gives
 * how often the copier has put a thread of the target off the CPU since it was last called. */
uint64_t copier_pause(struct copier *copier);
void copier_resume(struct copier *copier);

/* Gives the copy for the sample at a position of the ring, or NULL. Ask in the ring's order. */
const struct copy *copier_find(struct copier *copier, uint64_t position);

#endif
