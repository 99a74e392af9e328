/* Ruby's statistics on their way to jittop's cells.
 *
 * Ruby gives them when it gets round to it, and the agent may read cells at any time. So they wait
 * here, and a viewer sees only whole samples. Counters move by their growth, never to Ruby's own
 * value, so that a reset or a fork can be stepped over. */
#ifndef STATISTICS_H
#define STATISTICS_H

#include "jits/jit.h"

struct statistics {
    void *tree; /* for tsearch */
    struct statistic *first;
};

/* Takes in a Hash from Ruby. It needs the GVL, unlike the other two. */
void statistics_absorb(struct statistics *statistics, const struct jit *jit, VALUE opcodes,
                       VALUE stats);

/* Forgets the growth that has not been published. */
void statistics_discard(struct statistics *statistics);

void statistics_publish(struct statistics *statistics);

#endif
