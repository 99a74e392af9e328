/* Notices threads whose stacks are deeper than a sample, and has the rest of those copied. That
 * costs the host a context switch for each sample, so it begins only once stacks are often cut. */
#ifndef PROBE_DEPTH_H
#define PROBE_DEPTH_H

#include "agent/probe/profile/resolver.h"
#include "agent/probe/sampler/sampler.h"

struct depth {
    unsigned need; /* rises with each stack that is cut, and falls with each other */
};

/* Takes the sample that the resolver has just walked, and may walk it again. */
void depth_follow(struct depth *depth, struct sampler *sampler, struct resolver *resolver,
                  const struct sample *sample);

#endif
