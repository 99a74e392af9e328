/* Follows the ranges that a VM has named with jittop_name_code. */
#ifndef PROBE_HOST_NAMES_H
#define PROBE_HOST_NAMES_H

#include "agent/probe/kit/ranges.h"
#include "agent/probe/kit/stack.h"
#include "agent/registry/named_code.h"

/* All but `target` starts as zero. */
struct host_names {
    struct target *target;
    uint64_t modules_revision;
    VECTOR(struct followed_list) lists; /* one for each copy of the library */
    VECTOR(struct new_range) queue;     /* the newest first */
    struct ranges ranges;
    char texts[NAMED_TEXTS * (TEXT_LIMIT + 1)];
};

bool has_agent(struct target *target);

void host_names_poll(struct host_names *names);
void host_names_close(struct host_names *names);

/* Brings `ranges` up to a moment. Samples come in the order of their times, so each sees the names
 * as they were, even where an address has had several since the last poll. */
void host_names_advance(struct host_names *names, uint64_t time);

struct host_name {
    struct span span;
    enum cpu_state state;
    const char *texts[NAMED_TEXTS]; /* valid until the next call; an absent one is NULL */
    uint32_t line;
};

/* Gives false unless the VM had a name for the code at an address at `time`, on its own clock. */
bool host_names_find(struct host_names *names, uint64_t address, uint64_t time,
                     struct host_name *name);

#endif
