/* The buffers into which the kernel writes records, one for each CPU that is online.
 *
 * A new thread inherits events only if they are bound to a CPU, so a thread has one for each CPU.
 * All events of a CPU write to one ring, so the locked memory does not grow with the threads. */
#ifndef PROBE_RINGS_H
#define PROBE_RINGS_H

#include "agent/probe/sampler/deputy.h"
#include "agent/probe/sampler/refusal.h"
#include "base/memory.h"

struct ring {
    int file; /* It becomes readable as its events say. */
    int cpu;
    struct perf_event_mmap_page *control;
    uint64_t clock_offset; /* from the kernel's clock to the probe's */
};

struct rings {
    VECTOR(struct ring) all;
    size_t size;        /* of each */
    size_t event_count; /* that are open on them */
};

/* Gives what a process's time namespace adds to the monotonic clock, modulo 2 to the 64. */
uint64_t clock_offset_of(int folder, const char *path);

/* Each ring gets `wish` bytes if so much may be locked. After a failure nothing is open. */
struct refusal rings_open(struct rings *rings, pid_t target, size_t stack_size, size_t wish);
void rings_close(struct rings *rings);

/* Opens an event that writes to the ring at `index`. Returns a descriptor, or -1 and sets errno. */
int rings_open_event(struct rings *rings, size_t index, struct deputy *deputy,
                     const struct event *event, pid_t tid);
void rings_close_event(struct rings *rings, int file);

/* Says whether the descriptors suffice for the events of one more thread. */
bool rings_have_room_for_thread(const struct rings *rings);

bool rings_have_records(const struct rings *rings);

/* Records lie from the tail to the head. Both only grow. */
static inline uint64_t ring_head(const struct ring *ring)
{
    return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

static inline uint64_t ring_tail(const struct ring *ring)
{
    return ring->control->data_tail;
}

/* Lets the kernel write over what lies before `position`. */
static inline void ring_release(const struct ring *ring, uint64_t position)
{
    __atomic_store_n(&ring->control->data_tail, position, __ATOMIC_RELEASE);
}

/* Says whether the kernel may have dropped a sample with so much stack. */
static inline bool ring_is_full(const struct ring *ring, size_t stack_size)
{
    return ring_head(ring) - ring_tail(ring) + stack_size + PAGE > ring->control->data_size;
}

void ring_copy(const struct ring *ring, uint64_t position, void *bytes, size_t size);

/* Gives the bytes in place, or in `room` if they go round the ring's end. */
const uint8_t *ring_bytes(const struct ring *ring, uint64_t position, uint8_t *room, size_t size);

/* What all kinds of record have. */
struct record {
    uint64_t position;
    struct perf_event_header header;
    struct record_origin origin;
};

struct record ring_record_at(const struct ring *ring, uint64_t position);

static inline bool record_is_switch(const struct record *record, bool is_out)
{
    return record->header.type == PERF_RECORD_SWITCH &&
           is_out == !!(record->header.misc & PERF_RECORD_MISC_SWITCH_OUT);
}

/* A sample in a ring, without the bytes of its stack. */
struct ring_sample {
    struct sample sample;
    uint64_t first_period, stack_position;
};

/* `registers` is the event's mask of them. A thread that runs no 64-bit user code has none. */
struct ring_sample ring_sample_of(const struct ring *ring, const struct record *record,
                                  uint32_t registers);

#endif
