/* Joins a target, its sampler and its reader, and keeps the tables up to date. */
#ifndef PROBE_WATCH_H
#define PROBE_WATCH_H

#include "agent/probe/cpu_table.h"
#include "agent/probe/pace.h"
#include "agent/probe/profile/resolver.h"
#include "agent/probe/sampler/refusal.h"
#include "agent/probe/sampler/sampler.h"

struct watch {
    struct target *target;
    struct vm_reader reader;
    void *state; /* the reader's */
    struct watch_status status;
    char breakpoint_refusal[REFUSAL_SIZE];
    char note[TEXT_LIMIT]; /* on "jittop.cpu", where it goes before any of the reader's */

    struct threads threads;
    struct sampler sampler;
    struct resolver *resolver;
    struct cpu_table cpu;
    struct pace pace;
    uint64_t usage[USAGES];
    uint64_t usage_time;
    uint64_t time_at_drain; /* the CPU time of the target */
};

/* Opens all that needs privileges. With `hz` 0 it takes no samples. What the kernel refuses becomes
 * a note, and the rest works without it. The watch takes over the target. */
void watch_open(struct watch *watch, struct target *target, const struct vm_reader *reader,
                unsigned hz);

/* Opens the reader, which is the first to parse anything of the target's. */
void watch_start(struct watch *watch);
void watch_close(struct watch *watch);

/* Polls the reader and resolves the samples that have come. Returns the milliseconds until it
 * should be called again, which are more while the target sleeps. */
unsigned watch_drain(struct watch *watch);

/* Drains, and brings all tables up to date. */
void watch_refresh(struct watch *watch, bool is_last);

#endif
