/* A hardware breakpoint on all threads of the target, present and future.
 *
 * Even one that is off slows the start of every thread, so it is opened only once a reader has an
 * address for it. Each hit costs the host a trap. When they come so fast that this would be over 1%
 * of a CPU, the breakpoint is on for only part of the time, and each hit stands for several. */
#ifndef PROBE_BREAKPOINT_H
#define PROBE_BREAKPOINT_H

#include "agent/probe/sampler/rings.h"
#include "agent/probe/sampler/threads.h"

struct breakpoint {
    struct rings rings;
    struct event event;
    VECTOR(int) files;

    uint64_t lost_hits;
    uint64_t hits_counted, hits_taken, losses_reported; /* from which that is worked out */

    bool is_off, was_ever_off;
    uint64_t paid_until; /* The hits so far take 1% of a CPU if none comes before this time. */
    uint64_t hits_paid, off_from, on_from;
    double weight, weight_owed;
};

/* Opens the rings, which takes privileges and does not touch the target. */
struct refusal breakpoint_prepare(struct breakpoint *breakpoint, pid_t target, struct event event);
struct refusal breakpoint_set(struct breakpoint *breakpoint, struct deputy *deputy,
                              struct threads *threads, uint64_t address);
void breakpoint_close(struct breakpoint *breakpoint);

/* Call these before and after the rings are emptied. */
void breakpoint_begin_collection(struct breakpoint *breakpoint);
void breakpoint_end_collection(struct breakpoint *breakpoint, bool has_all);

/* Gives the number of hits that one which was just collected stands for. */
unsigned breakpoint_weigh_hit(struct breakpoint *breakpoint);

#endif
