/* Holds samples between the rings and the drain, and judges what was copied beside them. */
#ifndef PROBE_SPOOL_H
#define PROBE_SPOOL_H

#include "agent/probe/sampler/copier.h"

enum sample_kind { SAMPLE_OF_CLOCK, SAMPLE_OF_BREAKPOINT, SAMPLE_KINDS };

struct taken_sample {
    struct sample sample;
    enum sample_kind kind;
    pid_t fork;     /* or 0 for the target itself */
    uint64_t worth; /* the nanoseconds that a sample of the clock stands for */

    /* The thread must have stood still until then, or only so much of the stack is sound. */
    uint64_t copied_until;
    size_t kernels_stack_size;
};

struct resumption {
    uint64_t time;
    pid_t tid;
};

struct spool {
    uint8_t *bytes;
    size_t size;
    VECTOR(struct taken_sample) samples;
    size_t judged;
    VECTOR(struct resumption) resumptions; /* since then */
};

void spool_close(struct spool *spool);
bool spool_has_room(const struct spool *spool);

/* Takes the bytes of the stack from the ring. `copy` may be NULL. */
struct taken_sample *spool_add(struct spool *spool, const struct ring *ring,
                               const struct ring_sample *found, const struct copy *copy);

/* Notes that a thread was given a CPU. */
void spool_note_resumption(struct spool *spool, pid_t tid, uint64_t time);

/* Drops each new copy unless its thread is known to have stood still. All resumptions from the new
 * samples until `known_until` must have been noted. */
void spool_judge(struct spool *spool, uint64_t known_until);

/* Multiplies the worth of the samples from a time on. */
void spool_stretch(struct spool *spool, uint64_t from, double factor);

void spool_sort(struct spool *spool);
void spool_clear(struct spool *spool);

#endif
