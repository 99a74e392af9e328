/* Follows the ranges that a VM has named with jittop_name_code. */
#ifndef PROBE_HOST_NAMES_H
#define PROBE_HOST_NAMES_H

#include "agent/probe/generic/ranges.h"
#include "agent/probe/reader.h"
#include "agent/registry/named_code.h"

/* All but `target` starts as zero. */
struct host_names {
    struct target *target;
    uint64_t modules_revision;
    ARRAY(struct followed_list) lists; /* one for each copy of the library */
    ARRAY(struct new_range) queue;     /* the newest first */
    struct ranges ranges;
    char texts[NAMED_TEXTS * (TEXT_LIMIT + 1)];
};

bool has_agent(struct target *target);

void host_names_poll(struct host_names *names);
void host_names_close(struct host_names *names);

/* Brings `ranges` up to a moment. Samples come in the order of their times, so each sees the names
 * as they were, even where an address has had several since the last poll. */
void host_names_advance(struct host_names *names, uint64_t time);

/* Fills in the labels of the code at an address. It gives false unless the VM had a name for
 * that code at `time`. */
bool host_names_find(struct host_names *names, uint64_t address, uint64_t time,
                     struct cpu_labels *labels);

#endif
