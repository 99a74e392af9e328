/* Looks at one thread from outside, and if it is blocked, finds where and for what. */
#ifndef PROBE_LOOKS_H
#define PROBE_LOOKS_H

#include "agent/probe/profile/resolver.h"
#include "agent/probe/sampler/sampler.h"
#include "agent/probe/waiting/calls.h"

struct looker {
    struct sampler *sampler;
    struct resolver *resolver;
    struct wait_matcher matcher;
    int refusal; /* the errno for which no system call can be read, or 0 */

    /* These are of the last look. */
    struct sample sample;
    struct wait wait;
    char name[THREAD_NAME_SIZE];
    struct capture capture;
    uint8_t *room;
};

struct looker looker_open(struct sampler *sampler, struct resolver *resolver);
void looker_close(struct looker *looker);

/* Fills in the sample's registers and the wait. Returns false unless the thread is blocked. */
bool look_at_call(struct looker *looker, pid_t tid);

/* Goes on to copy and walk the stack, and corrects the wait. Gives NULL if the thread has moved
 * since its clocks were last read. */
const struct stack *look_at_stack(struct looker *looker);

#endif
