#include "sampler.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>

enum {
    SECOND = 1000000000,
    PATIENCE = SECOND / 50, /* how long a viewer waits for an idle Ruby */
    REST_FACTOR = 64        /* times its cost, after each sample: no viewer can take 2% of a CPU */
};

static const char SAMPLING_TIME[] = "jittop_sampling_ns";

/* How to take a sample: with or without what has grown, and whether viewers see it at once. */
enum { PASS_OVER = 0, COUNT = 1, PUBLISH = 2 };

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

static void init_locks(struct sampler *sampler)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&sampler->sampled, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&sampler->lock, NULL);
    atomic_flag_clear(&sampler->busy);
}

static void take_sample(struct sampler *sampler, int how)
{
    if (atomic_flag_test_and_set(&sampler->busy))
        return;
    pthread_mutex_lock(&sampler->lock);

    uint64_t started = read_clock(CLOCK_THREAD_CPUTIME_ID);
    if (probe_sample(&sampler->probe, how & COUNT))
        sampler->taken = read_clock(CLOCK_MONOTONIC);
    if (how & PUBLISH)
        statistics_publish(&sampler->probe.statistics);

    /* The lesser of two, since one sample may have set off a garbage collection. */
    uint64_t cost = read_clock(CLOCK_THREAD_CPUTIME_ID) - started;
    uint64_t usual_cost = cost < sampler->cost ? cost : sampler->cost;
    sampler->rest_until = sampler->taken + REST_FACTOR * usual_cost;
    sampler->cost = cost;
    if (sampler->probe.active)
        jittop_add(jittop_counter(SAMPLING_TIME), cost);

    pthread_mutex_unlock(&sampler->lock);
    pthread_cond_broadcast(&sampler->sampled);
    atomic_flag_clear(&sampler->busy);
}

/* A child inherits its parent's counts, which are not its own. */
static void start_if_forked(struct sampler *sampler)
{
    if (!sampler->forked)
        return;
    sampler->forked = false;
    take_sample(sampler, PASS_OVER | PUBLISH);
    jittop_start(sampler->vm_name);
}

static void run_job(void *data)
{
    struct sampler *sampler = data;
    int applications_errno = errno;
    if (sampler->forked)
        start_if_forked(sampler);
    else if (sampler->running)
        take_sample(sampler, COUNT);
    errno = applications_errno;
}

/* Safe from any thread, for as long as the VM exists. */
static void request_job(struct sampler *sampler)
{
    if (sampler->job != RUBY_NO_JOB)
        rb_postponed_job_trigger(sampler->job);
    else if (rb_postponed_job_register_one)
        rb_postponed_job_register_one(0, run_job, sampler);
}

static uint64_t refresh(void *data)
{
    struct sampler *sampler = data;
    pthread_mutex_lock(&sampler->lock);

    uint64_t asked = read_clock(CLOCK_MONOTONIC);
    if (sampler->running && asked >= sampler->rest_until) {
        uint64_t limit = asked + PATIENCE;
        struct timespec deadline = {(time_t)(limit / SECOND), (long)(limit % SECOND)};
        request_job(sampler);
        while (sampler->taken < asked &&
               pthread_cond_timedwait(&sampler->sampled, &sampler->lock, &deadline) == 0)
            continue;
    }
    statistics_publish(&sampler->probe.statistics);
    uint64_t taken = sampler->taken;

    pthread_mutex_unlock(&sampler->lock);
    return taken;
}

void sampler_start(struct sampler *sampler, const char *ruby_version)
{
    init_locks(sampler);
    sampler->job = rb_postponed_job_preregister ? rb_postponed_job_preregister(0, run_job, sampler)
                                                : RUBY_NO_JOB;
    sampler->running = true;
    take_sample(sampler, COUNT | PUBLISH);
    probe_explain_absence(&sampler->probe);
    jittop_note("opcodes", "No stock build of Ruby counts executions per opcode.");
    jittop_describe("counters", SAMPLING_TIME, JITTOP_NANOSECONDS,
                    "CPU time that Ruby's threads spent reading these statistics for jittop.");

    const struct source *source = sampler->probe.active;
    snprintf(sampler->vm_name, sizeof sampler->vm_name, "Ruby %s%s%s", ruby_version,
             source ? " " : "", source ? source->jit->name : "");
    if (sampler->probe.source_count)
        jittop_on_sample(refresh, sampler);
    jittop_start(sampler->vm_name);
}

void sampler_before_reset(struct sampler *sampler)
{
    take_sample(sampler, COUNT | PUBLISH);
}

/* The cells go on rising, so that every rate stays true, and viewers count from here. */
void sampler_after_reset(struct sampler *sampler)
{
    take_sample(sampler, PASS_OVER | PUBLISH);
    jittop_reset();
}

/* Stops the agent too, because a Ruby that a signal ends never reaches the C library's exit. */
void sampler_finish(struct sampler *sampler)
{
    start_if_forked(sampler);
    take_sample(sampler, COUNT | PUBLISH);
    sampler_halt(sampler);
    jittop_stop();
}

/* The job runs only if the child goes back to Ruby, so one that just execs gets no agent. Unlike a
 * hook on Process._fork, this also sees Process.daemon and forks in C extensions. */
void sampler_in_child(struct sampler *sampler)
{
    init_locks(sampler);
    if (sampler->running) {
        sampler->forked = true;
        request_job(sampler);
    }
}

void sampler_halt(struct sampler *sampler)
{
    pthread_mutex_lock(&sampler->lock);
    sampler->running = false;
    pthread_mutex_unlock(&sampler->lock);
}
