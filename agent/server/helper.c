#include "agent/server/helper.h"

#include "proto/protocol.h"

#include <errno.h>
#include <stdlib.h>

#define PATIENCE (200 * MILLISECOND)

struct callback {
    struct callback *next;
    uint64_t (*refresh)(void *);
    void *data;
    bool is_running, is_dropped;
    pthread_t runner;
};

static struct timespec deadline_after(clockid_t clock, uint64_t patience)
{
    uint64_t time = clock_read(clock) + patience;
    return (struct timespec){(time_t)(time / SECOND), (long)(time % SECOND)};
}

bool thread_join_within(pthread_t thread, uint64_t patience)
{
    struct timespec deadline = deadline_after(CLOCK_REALTIME, patience);
    if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
        return true;
    pthread_detach(thread);
    return false;
}

/* A thread that helper_stop left behind may come back after another has taken its place. */
static bool is_in_charge(const struct helper *helper)
{
    return helper->is_running && pthread_equal(helper->thread, pthread_self());
}

static void sweep(struct helper *helper)
{
    for (struct callback **link = &helper->callbacks, *callback; (callback = *link);) {
        if (callback->is_dropped && !callback->is_running) {
            *link = callback->next;
            free(callback);
        } else {
            link = &callback->next;
        }
    }
}

static void run_callbacks(void *data)
{
    struct helper *helper = data;
    uint64_t oldest = 0;
    pthread_mutex_lock(&helper->lock);
    for (struct callback *at = helper->callbacks; at && is_in_charge(helper); at = at->next) {
        if (at->is_dropped)
            continue;
        at->is_running = true;
        at->runner = pthread_self();
        pthread_mutex_unlock(&helper->lock);
        uint64_t taken = at->refresh(at->data);
        pthread_mutex_lock(&helper->lock);
        at->is_running = false;
        pthread_cond_broadcast(&helper->changed);
        if (taken && (!oldest || taken < oldest))
            oldest = taken;
    }
    sweep(helper);
    helper->taken = oldest;
    helper->round_end = clock_now();
    pthread_mutex_unlock(&helper->lock);
}

static void *work(void *data)
{
    struct helper *helper = data;
    pthread_setname_np(pthread_self(), "jittop helper");
    pthread_mutex_lock(&helper->lock);
    while (is_in_charge(helper)) {
        void (*job)(void *) = helper->job, *job_data = helper->job_data;
        if (!job) {
            pthread_cond_wait(&helper->changed, &helper->lock);
            continue;
        }
        pthread_mutex_unlock(&helper->lock);
        job(job_data);
        pthread_mutex_lock(&helper->lock);
        if (is_in_charge(helper))
            helper->job = NULL;
        pthread_cond_broadcast(&helper->changed);
    }
    pthread_mutex_unlock(&helper->lock);
    return NULL;
}

int helper_start(struct helper *helper)
{
    pthread_mutex_lock(&helper->lock);
    helper->job = NULL;
    helper->taken = 0;
    helper->round_end = clock_now();
    int error = pthread_create(&helper->thread, NULL, work, helper);
    helper->is_running = error == 0;
    pthread_mutex_unlock(&helper->lock);
    return -error;
}

void helper_stop(struct helper *helper)
{
    pthread_mutex_lock(&helper->lock);
    bool was_running = helper->is_running;
    helper->is_running = false;
    pthread_cond_broadcast(&helper->changed);
    pthread_mutex_unlock(&helper->lock);
    if (was_running)
        thread_join_within(helper->thread, PATIENCE);
}

static bool assign(struct helper *helper, void (*job)(void *), void *data)
{
    if (helper->job || !helper->is_running)
        return false;
    helper->job = job;
    helper->job_data = data;
    pthread_cond_broadcast(&helper->changed);
    return true;
}

bool helper_run(struct helper *helper, void (*job)(void *), void *data)
{
    pthread_mutex_lock(&helper->lock);
    bool assigned = assign(helper, job, data);
    while (assigned && helper->job)
        pthread_cond_wait(&helper->changed, &helper->lock);
    pthread_mutex_unlock(&helper->lock);
    return assigned;
}

uint64_t helper_refresh(struct helper *helper)
{
    struct timespec deadline = deadline_after(CLOCK_MONOTONIC, PATIENCE);
    uint64_t taken = 0;
    pthread_mutex_lock(&helper->lock);
    if (helper->callbacks) {
        bool waiting = assign(helper, run_callbacks, helper);
        while (waiting && helper->job)
            waiting = pthread_cond_clockwait(&helper->changed, &helper->lock, CLOCK_MONOTONIC,
                                             &deadline) == 0;
        /* While a callback is stuck, the values are those of the round before. */
        taken = helper->job && !helper->taken ? helper->round_end : helper->taken;
    }
    pthread_mutex_unlock(&helper->lock);
    return taken;
}

int helper_add(struct helper *helper, uint64_t (*refresh)(void *), void *data)
{
    struct callback *callback = malloc(sizeof *callback);
    if (!callback)
        return -ENOMEM;
    *callback = (struct callback){.refresh = refresh, .data = data};
    pthread_mutex_lock(&helper->lock);
    struct callback **link = &helper->callbacks;
    while (*link)
        link = &(*link)->next;
    *link = callback;
    pthread_mutex_unlock(&helper->lock);
    return 0;
}

/* Returns whether another thread is still inside one of them. */
static bool drop(struct helper *helper, const void *data, bool all)
{
    bool in_use = false;
    for (struct callback *callback = helper->callbacks; callback; callback = callback->next) {
        if (all || callback->data == data) {
            callback->is_dropped = true;
            in_use |= callback->is_running && !pthread_equal(callback->runner, pthread_self());
        }
    }
    return in_use;
}

void helper_remove(struct helper *helper, const void *data, bool all)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&helper->lock);
    while (drop(helper, data, all))
        pthread_cond_wait(&helper->changed, &helper->lock);
    sweep(helper);
    pthread_mutex_unlock(&helper->lock);
    pthread_setcancelstate(cancel_state, NULL);
}

void helper_forget_thread(struct helper *helper)
{
    helper->is_running = false;
    helper->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    for (struct callback *callback = helper->callbacks; callback; callback = callback->next)
        callback->is_running = false;
    pthread_mutex_unlock(&helper->lock);
}
