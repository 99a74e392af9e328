/* One kind of perf event on all threads of the target, present and future.
 *
 * A new thread inherits events only if they are bound to a CPU, so each present thread gets one for
 * each CPU. That way none has to be opened later, when the privileges are gone. All events of a CPU
 * write to one ring, so the memory that is locked does not depend on the number of threads. */
#ifndef PROBE_EVENTS_H
#define PROBE_EVENTS_H

#include "agent/probe/sampler/threads.h"

#include <linux/perf_event.h>

struct ring {
    int file; /* It becomes readable when the ring is half full. */
    int cpu;
    struct perf_event_mmap_page *control;
};

struct events {
    struct perf_event_attr attributes;
    ARRAY(struct ring) rings;
    size_t ring_size;
    ARRAY(int) files;
    size_t threads_left_out; /* for want of descriptors */
};

/* How far opening got, which tells apart the causes that share an errno. */
struct events_failure {
    enum {
        EVENTS_OPENED,
        EVENTS_FORBIDDEN,
        EVENTS_NO_RING,
        EVENTS_NOT_ON_TARGET,
        EVENTS_NO_HARDWARE
    } step;
    int error;
};

/* `ring_size` is a wish. After a failure nothing is open. */
struct events_failure events_open(struct events *events, struct perf_event_attr attributes,
                                  size_t ring_size, struct threads *threads);
void events_close(struct events *events);

/* Gives all events, also inherited ones, the present `attributes`. Returns 0 or an errno. */
int events_modify(struct events *events);

/* Gives how often the events have fired, also where that left no record. This is slow. */
uint64_t events_count(const struct events *events);

/* Gives how often such an event fires on the probe itself during a call of `function`. */
uint64_t events_count_own(struct perf_event_attr attributes, void (*function)(void));

/* Says whether a ring is so full that the kernel may have dropped a record. */
bool events_have_full_ring(const struct events *events);

/* Moves the ring's oldest record to `room`, which holds any record. Gives false if it is empty. */
bool ring_take(const struct ring *ring, struct perf_event_header *room);

#endif
