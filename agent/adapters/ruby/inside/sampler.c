#include "sampler.h"

#include "agent/adapters/common/clock.h"
#include "agent/adapters/common/start.h"

#include <errno.h>
#include <stdio.h>

enum {
    SECOND = NANOSECONDS_PER_SECOND,
    PATIENCE = SECOND / 50, /* how long a viewer waits for an idle Ruby */
    REST_FACTOR = 64        /* times its cost, after each sample: no viewer can take 2% of a CPU */
};

static const char SAMPLING_TIME[] = "jittop_sampling_ns";

/* With this besides the inspector's flags, viewers see a sample at once. */
enum { PUBLISH = 8 };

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

static void take_sample(struct sampler *sampler, unsigned how)
{
    if (atomic_flag_test_and_set(&sampler->busy))
        return;
    pthread_mutex_lock(&sampler->lock);

    uint64_t started = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    if (inspector_sample(&sampler->inspector, how))
        sampler->taken = clock_nanoseconds(CLOCK_MONOTONIC);
    if (how & PUBLISH)
        ruby_statistics_publish(&sampler->inspector.statistics, sampler->taken);

    /* The lesser of two, since one sample may have set off a garbage collection. */
    uint64_t cost = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - started;
    uint64_t usual_cost = cost < sampler->cost ? cost : sampler->cost;
    sampler->rest_until = sampler->taken + REST_FACTOR * usual_cost;
    sampler->cost = cost;
    if (sampler->inspector.active)
        jittop_add(jittop_counter(SAMPLING_TIME), cost);

    pthread_mutex_unlock(&sampler->lock);
    pthread_cond_broadcast(&sampler->sampled);
    atomic_flag_clear(&sampler->busy);
}

/* A child inherits its parent's counts, which are not its own. */
static void start_if_forked(struct sampler *sampler)
{
    if (!sampler->running || !agent_is_forked())
        return;
    take_sample(sampler, PASS_OVER | PUBLISH);
    agent_follow_fork();
}

static void run_job(void *data)
{
    struct sampler *sampler = data;
    int applications_errno = errno;
    if (agent_is_forked())
        start_if_forked(sampler);
    else if (sampler->running)
        take_sample(sampler, COUNT | INTERRUPTING);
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

static void await_job(struct sampler *sampler)
{
    uint64_t asked = clock_nanoseconds(CLOCK_MONOTONIC), limit = asked + PATIENCE;
    if (asked < sampler->rest_until)
        return;
    struct timespec deadline = {(time_t)(limit / SECOND), (long)(limit % SECOND)};
    request_job(sampler);
    while (sampler->taken < asked &&
           pthread_cond_timedwait(&sampler->sampled, &sampler->lock, &deadline) == 0)
        continue;
}

static void glance(struct sampler *sampler)
{
    inspector_glance(&sampler->inspector);
    if (sampler->inspector.memory.counter_count)
        sampler->taken = clock_nanoseconds(CLOCK_MONOTONIC);
}

static uint64_t refresh(void *data)
{
    struct sampler *sampler = data;
    pthread_mutex_lock(&sampler->lock);
    bool is_counting = sampler->inspector.is_counting;
    if (sampler->running)
        (is_counting ? await_job : glance)(sampler);
    ruby_statistics_publish(&sampler->inspector.statistics, sampler->taken);
    uint64_t taken = is_counting ? sampler->taken : 0;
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
    inspector_explain_absence(&sampler->inspector);
    jittop_note("opcodes", "No stock build of Ruby counts executions per opcode.");
    jittop_describe("counters", SAMPLING_TIME, JITTOP_NANOSECONDS,
                    "CPU time that Ruby's threads spent reading these statistics for jittop.");

    const struct source *source = sampler->inspector.active;
    char vm_name[64];
    snprintf(vm_name, sizeof vm_name, "Ruby %s%s%s", ruby_version, source ? " " : "",
             source ? source->jit->name : "");
    if (sampler->inspector.source_count)
        jittop_on_sample(refresh, sampler);
    agent_start(vm_name);
}

void sampler_look(struct sampler *sampler)
{
    take_sample(sampler, COUNT | PUBLISH);
}

/* The cells go on rising, so that every rate stays true, and viewers count from here. */
void sampler_after_reset(struct sampler *sampler)
{
    take_sample(sampler, PASS_OVER | PUBLISH);
    jittop_reset();
}

/* Stops the agent too, because a Ruby that a signal ends never reaches the C library's exit. A
 * child gets no more keys at its end, since it could not tell its parent's part of them. */
void sampler_finish(struct sampler *sampler)
{
    start_if_forked(sampler);
    take_sample(sampler, COUNT | PUBLISH | (sampler->is_child ? 0 : LAST));
    sampler_halt(sampler);
    jittop_stop();
}

/* What a child inherits is taken from the cells, so they must hold all that was compiled so far. */
void sampler_before_fork(struct sampler *sampler)
{
    pthread_mutex_lock(&sampler->lock);
    if (sampler->running) {
        glance(sampler);
        ruby_statistics_publish(&sampler->inspector.statistics, sampler->taken);
    }
    pthread_mutex_unlock(&sampler->lock);
}

/* The job runs only if the child goes back to Ruby, so one that just execs gets no agent. Unlike a
 * hook on Process._fork, this also sees Process.daemon and forks in C extensions. */
void sampler_in_child(struct sampler *sampler)
{
    init_locks(sampler);
    sampler->is_child = true;
    if (sampler->running)
        request_job(sampler);
}

void sampler_halt(struct sampler *sampler)
{
    pthread_mutex_lock(&sampler->lock);
    sampler->running = false;
    pthread_mutex_unlock(&sampler->lock);
}
