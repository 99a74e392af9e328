/* A safety net, which keeps the probe near 3% of a CPU for each busy thread whatever the program.
 *
 * A sample should take half of that or less, but a program may change its code so fast that no
 * cache helps. While the probe is over its budget, it resolves one of every few samples, which
 * counts for them all. It is drawn at random, so that no rhythm of the program can favour a
 * function. */
#ifndef PROBE_PACE_H
#define PROBE_PACE_H

#include <stdint.h>

/* A rate above the default is taken as a wish for every sample. A first answer needs them all. */
enum { HIGHEST_PACED_HZ = 251, UNPACED_SAMPLES = 5000 };

struct pace {
    uint64_t period; /* between samples, or 0 if all are resolved */
    unsigned stride; /* 1, 2 or 4 */
    int64_t credit;  /* in nanoseconds of the probe's CPU time */
    uint64_t samples, samples_at_update, time_at_update, cost_at_update;
    struct {
        unsigned size, left, chosen;
    } group;
};

struct pace pace_for(unsigned hz);

/* Call this before each drain, with the time and the probe's own CPU time. */
void pace_update(struct pace *pace, uint64_t now, uint64_t cost);

/* Gives the number of samples that the next one counts for, or 0 if it is to be passed over. */
unsigned pace_weigh_sample(struct pace *pace);

#endif
