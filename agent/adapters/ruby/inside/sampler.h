/* Decides when the inspector runs, and hands its samples from Ruby's threads to the agent's.
 *
 * Ruby is not interrupted. It is asked only when it calls the adapter anyway: as it starts, turns a
 * JIT on, resets its statistics, forks and ends. In between, the agent's thread reads its memory.
 *
 * The exception is stats mode, in which compiled code is no faster than the interpreter, and whose
 * statistics only a thread with the GVL can read. A Ruby thread of our own would turn off deadlock
 * detection, so the agent asks for a postponed job, which the running thread does at its next check
 * for interrupts. While no thread runs, viewers get the last sample and its age. */
#ifndef SAMPLER_H
#define SAMPLER_H

#include "inspector.h"

#include <pthread.h>
#include <stdatomic.h>

struct sampler {
    struct inspector inspector;
    unsigned job;

    /* Ractors take turns by this, and never wait: one may be stopping all the others. */
    atomic_flag busy;

    pthread_mutex_t lock; /* guards the inspector's statistics and what follows */
    pthread_cond_t sampled;
    bool running, is_child;
    uint64_t taken; /* these three are nanoseconds */
    uint64_t cost;
    uint64_t rest_until;
};

/* These need the GVL. */
void sampler_start(struct sampler *sampler, const char *ruby_version);
void sampler_look(struct sampler *sampler);
void sampler_after_reset(struct sampler *sampler);
void sampler_finish(struct sampler *sampler);

/* These two are for pthread_atfork. */
void sampler_before_fork(struct sampler *sampler);
void sampler_in_child(struct sampler *sampler);

/* Leaves Ruby alone from now on. */
void sampler_halt(struct sampler *sampler);

#endif
