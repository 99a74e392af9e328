/* The JVM's Java threads: their names, their stacks, and whose lock they wait for. */
#ifndef HOTSPOT_THREADS_H
#define HOTSPOT_THREADS_H

#include "instances.h"

struct java_thread {
    uint64_t address; /* of the JavaThread */
    pid_t id;         /* as the JVM knows it, which in a container is not as the probe does */
    pid_t outer_id;   /* as the probe does, or 0 until that is needed */
    struct span stack;

    /* A compiler's thread has been on this compilation since that time, or longer. */
    uint32_t task_id;
    uint64_t task_seen_at;
};

/* A thread that is given out is valid until the next look. */
struct java_threads {
    const struct jvm *jvm;
    VECTOR(struct java_thread) known; /* oldest first, with some that have ended */
    uint64_t listed_at;
};

void hotspot_threads_close(struct java_threads *threads);

/* These give NULL for a thread that is not Java's. */
struct java_thread *hotspot_thread_with_id(struct java_threads *threads, pid_t id);
struct java_thread *hotspot_thread_with_stack(struct java_threads *threads, uint64_t address);

bool hotspot_thread_name(const struct jvm *jvm, const struct java_thread *thread, char *text,
                         size_t size);

/* Gives the address of the method that a compiler's thread was on at that time, or 0. That is known
 * for a compilation which an earlier look has seen too. */
uint64_t hotspot_thread_task(const struct jvm *jvm, struct java_thread *thread, uint64_t time);

struct java_lock {
    bool is_monitor; /* The thread waits to enter a monitor, and else it may be parked. */
    uint64_t object; /* or 0 */
    struct java_thread *holder; /* or NULL */
};

struct java_lock hotspot_awaited_lock(struct java_threads *threads,
                                      const struct java_thread *thread);

#endif
