#include "agent/server/callback_thread.h"

#include "agent/server/threads.h"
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

/* A thread that callback_thread_stop left behind may come back after another has taken its place.
 */
static bool is_in_charge(const struct callback_thread *callbacks)
{
    return callbacks->is_running && pthread_equal(callbacks->thread, pthread_self());
}

static void sweep(struct callback_thread *callbacks)
{
    for (struct callback **link = &callbacks->first, *callback; (callback = *link);) {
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
    struct callback_thread *callbacks = data;
    uint64_t oldest = 0;
    pthread_mutex_lock(&callbacks->lock);
    for (struct callback *at = callbacks->first; at && is_in_charge(callbacks); at = at->next) {
        if (at->is_dropped)
            continue;
        at->is_running = true;
        at->runner = pthread_self();
        pthread_mutex_unlock(&callbacks->lock);
        uint64_t taken = at->refresh(at->data);
        pthread_mutex_lock(&callbacks->lock);
        at->is_running = false;
        pthread_cond_broadcast(&callbacks->changed);
        if (taken && (!oldest || taken < oldest))
            oldest = taken;
    }
    sweep(callbacks);
    callbacks->taken = oldest;
    callbacks->round_end = clock_now();
    pthread_mutex_unlock(&callbacks->lock);
}

static void *work(void *data)
{
    struct callback_thread *callbacks = data;
    pthread_setname_np(pthread_self(), "jittop callback");
    pthread_mutex_lock(&callbacks->lock);
    while (is_in_charge(callbacks)) {
        void (*job)(void *) = callbacks->job, *job_data = callbacks->job_data;
        if (!job) {
            pthread_cond_wait(&callbacks->changed, &callbacks->lock);
            continue;
        }
        pthread_mutex_unlock(&callbacks->lock);
        job(job_data);
        pthread_mutex_lock(&callbacks->lock);
        if (is_in_charge(callbacks))
            callbacks->job = NULL;
        pthread_cond_broadcast(&callbacks->changed);
    }
    pthread_mutex_unlock(&callbacks->lock);
    return NULL;
}

int callback_thread_start(struct callback_thread *callbacks)
{
    pthread_mutex_lock(&callbacks->lock);
    callbacks->job = NULL;
    callbacks->taken = 0;
    callbacks->round_end = clock_now();
    int error = pthread_create(&callbacks->thread, NULL, work, callbacks);
    callbacks->is_running = error == 0;
    pthread_mutex_unlock(&callbacks->lock);
    return -error;
}

void callback_thread_stop(struct callback_thread *callbacks)
{
    pthread_mutex_lock(&callbacks->lock);
    bool was_running = callbacks->is_running;
    callbacks->is_running = false;
    pthread_cond_broadcast(&callbacks->changed);
    pthread_mutex_unlock(&callbacks->lock);
    if (was_running)
        thread_join_within(callbacks->thread, PATIENCE);
}

static bool assign(struct callback_thread *callbacks, void (*job)(void *), void *data)
{
    if (callbacks->job || !callbacks->is_running)
        return false;
    callbacks->job = job;
    callbacks->job_data = data;
    pthread_cond_broadcast(&callbacks->changed);
    return true;
}

struct last_job {
    struct callback_thread *callbacks;
    void (*job)(void *);
    void *data;
};

static void run_and_retire(void *data)
{
    const struct last_job *last = data;
    struct callback_thread *callbacks = last->callbacks;
    pthread_t successor;
    last->job(last->data);
    pthread_mutex_lock(&callbacks->lock);
    if (is_in_charge(callbacks) && pthread_create(&successor, NULL, work, callbacks) == 0) {
        callbacks->thread = successor;
        callbacks->job = NULL;
    }
    pthread_mutex_unlock(&callbacks->lock);
}

bool callback_thread_run(struct callback_thread *callbacks, void (*job)(void *), void *data)
{
    struct last_job last = {callbacks, job, data};
    pthread_mutex_lock(&callbacks->lock);
    pthread_t runner = callbacks->thread;
    bool assigned = assign(callbacks, run_and_retire, &last);
    while (assigned && callbacks->job)
        pthread_cond_wait(&callbacks->changed, &callbacks->lock);
    bool has_retired = !pthread_equal(runner, callbacks->thread);
    pthread_mutex_unlock(&callbacks->lock);
    if (has_retired)
        pthread_join(runner, NULL);
    return assigned;
}

uint64_t callback_thread_refresh(struct callback_thread *callbacks)
{
    struct timespec deadline = deadline_after(CLOCK_MONOTONIC, PATIENCE);
    uint64_t taken = 0;
    pthread_mutex_lock(&callbacks->lock);
    if (callbacks->first) {
        bool waiting = assign(callbacks, run_callbacks, callbacks);
        while (waiting && callbacks->job)
            waiting = pthread_cond_clockwait(&callbacks->changed, &callbacks->lock, CLOCK_MONOTONIC,
                                             &deadline) == 0;
        /* While a callback is stuck, the values are those of the round before. */
        taken = callbacks->job && !callbacks->taken ? callbacks->round_end : callbacks->taken;
    }
    pthread_mutex_unlock(&callbacks->lock);
    return taken;
}

int callback_thread_add(struct callback_thread *callbacks, uint64_t (*refresh)(void *), void *data)
{
    struct callback *callback = malloc(sizeof *callback);
    if (!callback)
        return -ENOMEM;
    *callback = (struct callback){.refresh = refresh, .data = data};
    pthread_mutex_lock(&callbacks->lock);
    struct callback **link = &callbacks->first;
    while (*link)
        link = &(*link)->next;
    *link = callback;
    pthread_mutex_unlock(&callbacks->lock);
    return 0;
}

/* Returns whether another thread is still inside one of them. */
static bool drop(struct callback_thread *callbacks, const void *data, bool all)
{
    bool in_use = false;
    for (struct callback *callback = callbacks->first; callback; callback = callback->next) {
        if (all || callback->data == data) {
            callback->is_dropped = true;
            in_use |= callback->is_running && !pthread_equal(callback->runner, pthread_self());
        }
    }
    return in_use;
}

void callback_thread_remove(struct callback_thread *callbacks, const void *data, bool all)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&callbacks->lock);
    while (drop(callbacks, data, all))
        pthread_cond_wait(&callbacks->changed, &callbacks->lock);
    sweep(callbacks);
    pthread_mutex_unlock(&callbacks->lock);
    pthread_setcancelstate(cancel_state, NULL);
}

void callback_thread_forget_thread(struct callback_thread *callbacks)
{
    callbacks->is_running = false;
    callbacks->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    for (struct callback *callback = callbacks->first; callback; callback = callback->next)
        callback->is_running = false;
    pthread_mutex_unlock(&callbacks->lock);
}
