/* The one thread of the agent that shares the host's descriptors. It runs the host's callbacks,
 * which may need those and may block, so that the server depends on neither. */
#ifndef AGENT_CALLBACK_THREAD_H
#define AGENT_CALLBACK_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct callback;

struct callback_thread {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct callback *first;
    pthread_t thread;
    bool is_running;

    void (*job)(void *); /* what the thread is to do, or is doing */
    void *job_data;
    uint64_t taken;     /* the oldest time that the last round of callbacks gave, or 0 */
    uint64_t round_end; /* when that round ended */
};

#define CALLBACK_THREAD_INITIALIZER                                                                \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER                     \
    }

/* Returns 0 or a negative errno. */
int callback_thread_start(struct callback_thread *callbacks);

/* A thread that is stuck in a callback is left behind. */
void callback_thread_stop(struct callback_thread *callbacks);

/* Runs `job` on the thread and waits for it. False if the thread is busy. A new thread then takes
 * its place, so that the arena which malloc gave it for the job passes to the caller. */
bool callback_thread_run(struct callback_thread *callbacks, void (*job)(void *), void *data);

/* Runs the callbacks. Returns when their values were taken, or 0 for just now. */
uint64_t callback_thread_refresh(struct callback_thread *callbacks);

int callback_thread_add(struct callback_thread *callbacks, uint64_t (*refresh)(void *), void *data);

/* Drops the callbacks with this data, or all, and waits for a call in progress. */
void callback_thread_remove(struct callback_thread *callbacks, const void *data, bool all);

/* Call this in a forked child. It releases the lock that the parent held for the fork. */
void callback_thread_forget_thread(struct callback_thread *callbacks);

#endif
