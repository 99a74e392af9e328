/* Takes a sample through the reader, and gives the cells that its time belongs in. */
#ifndef PROBE_RESOLVER_H
#define PROBE_RESOLVER_H

#include "agent/probe/profile/causes.h"
#include "agent/probe/profile/listings.h"
#include "agent/probe/profile/profile.h"

struct resolver {
    struct target *target;
    const struct vm_reader *reader;
    void *state; /* the reader's */
    struct unwinder *unwinder;
    struct profile profile;
    struct causes causes;
    struct listings listings;
    struct stack stack; /* of the last sample */
};

/* Opens the reader too, which is the first to parse anything of the target's. */
struct resolver *resolver_open(struct target *target, const struct vm_reader *reader,
                               const struct watch_status *status);
void resolver_close(struct resolver *resolver);

/* Gives the sample's stack, which is valid until the next call. It fills in the sample's unwinder.
 */
struct stack *resolver_walk(struct resolver *resolver, struct sample *sample);

/* Walks and classifies a sample of the clock. `thread` is the name of its thread or pool. */
struct cpu_cells resolver_resolve(struct resolver *resolver, struct sample *sample,
                                  const char *thread);

#endif
