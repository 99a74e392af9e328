/* Has the kernel take samples of the target's threads, on a timer and at a breakpoint.
 *
 * Samples move from the kernel's rings to a spool whenever a ring is half full, which is cheap, and
 * wait there for the next drain. So small rings on many CPUs do not make drains more frequent. */
#ifndef PROBE_SAMPLER_H
#define PROBE_SAMPLER_H

#include "agent/probe/sampler/breakpoint.h"
#include "agent/probe/sampler/copier.h"
#include "agent/probe/sampler/forks.h"
#include "agent/probe/sampler/spool.h"
#include "agent/probe/sampler/timers.h"

struct sampler {
    struct deputy deputy;
    struct threads threads;
    struct forks forks;
    struct timers timers;
    struct breakpoint breakpoint;
    struct spool spool;
    struct copy_orders orders;
    VECTOR(struct news) news; /* of threads, while the rings are emptied */
    struct seat *seats;       /* one for each of the timers' rings */

    int alarm; /* It becomes readable when the rings should be emptied. */
    uint64_t to_target_clock;
    uint64_t overflowed_at; /* when a ring of the timers was last found full, or 0 */

    /* These tell what became executable since the last drain. */
    bool may_have_new_module;
    VECTOR(uint64_t) new_code; /* the last address of each anonymous range */
};

/* This much opens no event. The sampler must not move afterwards. */
void sampler_open(struct sampler *sampler, pid_t pid, int process_folder);
void sampler_close(struct sampler *sampler);

/* These two need the privileges. */
struct refusal sampler_start_timers(struct sampler *sampler, struct event event,
                                    uint64_t drain_interval);
struct refusal sampler_prepare_breakpoint(struct sampler *sampler, struct event event);

/* Ends the probe's other threads. They start again when they are needed. */
void sampler_stop_copiers(struct sampler *sampler);

/* Says that a thread's stack goes on beyond the copy in its samples, and where it ends. */
void sampler_follow_deep_stack(struct sampler *sampler, pid_t tid, uint64_t end);

/* Says whether there is anything to collect. It makes no system call. */
bool sampler_has_news(const struct sampler *sampler);

/* Call this when the alarm is readable, and then collect. */
void sampler_silence_alarm(const struct sampler *sampler);

/* Empties the rings into the spool. Returns false if the spool is full, and must be drained. */
bool sampler_collect(struct sampler *sampler);

/* Shows `visit` the spool's samples, and empties it. The target's come first and then each fork's,
 * in the order of their times. Their `unwinder` is left for the caller to fill in. */
void sampler_drain(struct sampler *sampler, void (*visit)(void *data, struct taken_sample *taken),
                   void *data);

#endif
