/* Joins a target, its sampler and its reader, and keeps the tables up to date. */
#ifndef PROBE_WATCH_H
#define PROBE_WATCH_H

#include "agent/probe/depth.h"
#include "agent/probe/ledger.h"
#include "agent/probe/pace.h"
#include "agent/probe/waiting/waiting.h"

struct watch {
    struct target *target;
    struct vm_reader reader;
    void *state; /* the reader's */
    struct watch_status status;
    struct refusal refusal; /* of the timers */
    char breakpoint_refusal[REFUSAL_SIZE];
    char note[TEXT_LIMIT]; /* on "jittop.cpu", where it goes before any of the reader's */

    struct sampler sampler;
    struct resolver *resolver;
    struct waiting *waiting; /* or NULL, when no samples were asked for */
    struct ledger ledger;
    struct pace pace;
    struct depth depth;
    pid_t fork_in_view;          /* whose memory the reader sees, or 0 */
    bool is_fork_lost;           /* That memory is gone. */
    uint64_t time_of_lost_forks; /* for whose samples that was so */

    uint64_t started; /* when the target did */
    uint64_t usage[USAGES];
    uint64_t usage_time, settled_system_time;
    uint64_t drained_at, drain_at; /* when the last drain was, and when the next is due */
    uint64_t opened_at, drain_every;
    uint64_t ran_at;        /* when the program was last seen to have run */
    uint64_t last_cpu_time; /* of the target, which tells that where no records do */
};

/* Opens all that needs privileges. With `hz` 0 it puts no event on the target. What the kernel
 * refuses becomes a note, and the rest works without it. The watch takes over the target. */
void watch_open(struct watch *watch, struct target *target, const struct vm_reader *reader,
                unsigned hz);

/* Leaves the probe no more rights than the target has now. Returns false if that failed. */
bool watch_drop_privileges(struct watch *watch);

/* Opens the reader, which is the first to parse anything of the target's. */
void watch_start(struct watch *watch);
void watch_close(struct watch *watch);

/* Nothing tells of an exec, but a program must run to make one. Once a drain is often enough. */
bool watch_may_have_ended(const struct watch *watch);

/* Call this when the sampler's alarm is readable. It says whether watch_drain is due at once. */
bool watch_collect(struct watch *watch);

/* Does what is due: polls the reader, resolves the samples that have come, and looks at waiting
 * threads. Returns the milliseconds until it should be called again. */
unsigned watch_drain(struct watch *watch);

/* Drains, and brings all tables up to date. */
void watch_refresh(struct watch *watch, bool is_last);

/* Writes the note on "jittop.cpu", which is empty if there is nothing to say. */
void write_cpu_note(const struct watch *watch, char note[TEXT_LIMIT]);

#endif
