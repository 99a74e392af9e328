/* Has the kernel take samples of the target's threads, on a clock and at a breakpoint.
 *
 * Samples move from the kernel's rings to a spool whenever a ring is half full, which is cheap, and
 * wait there for the next drain. So small rings on many CPUs do not make drains more frequent. */
#ifndef PROBE_SAMPLER_H
#define PROBE_SAMPLER_H

#include "agent/probe/sampler/events.h"
#include "agent/probe/sampler/sample.h"

enum sample_kind { SAMPLE_OF_CLOCK, SAMPLE_OF_BREAKPOINT, SAMPLE_KINDS };

/* All but `threads` starts as zero. */
struct sampler {
    struct threads *threads;
    struct events events[SAMPLE_KINDS];
    uint64_t lost_hits;
    uint64_t hits_counted, hits_taken, losses_reported; /* from which that is worked out */

    /* These tell what became executable since the last drain. */
    bool may_have_new_module;
    ARRAY(uint64_t) new_code; /* the last address of each anonymous range */

    uint8_t *spool;
    size_t spool_size;
    ARRAY(struct spooled_sample) samples;
};

struct events_failure sampler_start_clock(struct sampler *sampler, uint64_t period,
                                          size_t stack_size, uint64_t drain_interval);

/* The first opens a breakpoint that is off. The second needs no privileges, and gives an errno. */
struct events_failure sampler_reserve_breakpoint(struct sampler *sampler, size_t stack_size,
                                                 uint32_t registers);
int sampler_set_breakpoint(struct sampler *sampler, uint64_t address);

void sampler_close(struct sampler *sampler);

/* Empties the rings into the spool. Returns false if the spool is full, and must be drained. */
bool sampler_collect(struct sampler *sampler);

/* Shows `visit` the spool's samples in the order of their times, and empties it. Their `thread`
 * and `unwinder` are left for the caller to fill in. */
void sampler_drain(struct sampler *sampler,
                   void (*visit)(void *data, enum sample_kind kind, struct sample *sample),
                   void *data);

#endif
