/* The events that the probe asks of perf_event_open(2), and the records that they write. */
#ifndef PROBE_PERF_H
#define PROBE_PERF_H

#include "agent/probe/sampler/sample.h"

#include <linux/perf_event.h>

enum { LARGEST_STACK = 63 * 1024 };

enum event_type {
    EVENT_IDLE, /* It never fires, and no thread inherits it. */
    EVENT_TIMER,
    EVENT_BREAKPOINT
};

struct event {
    enum event_type type;
    uint64_t period;  /* of a timer, in nanoseconds of the thread's CPU time */
    uint64_t address; /* of a breakpoint */
    uint32_t stack_size, registers;
    bool samples_kernel, tells_of_mappings;
    bool wakes_at_once; /* Otherwise a ring wakes its reader when it is half full. */
};

/* Returns a descriptor, or -1 and sets errno. With a `cpu` of -1 the event is on all of them. */
int event_open(const struct event *event, pid_t tid, int cpu);

/* Gives how often an event and its inherited copies have fired, also where that left no record. */
uint64_t event_count(int file);

/* A sample begins with this, and every other record ends with it. */
struct record_origin {
    uint32_t pid, tid;
    uint64_t time;
    uint64_t opened; /* the id of the event that the probe opened */
    uint64_t writer; /* the id of the event that wrote the record, which may be an inherited copy */
};

/* After this come the registers, the size of the room for the stack, that room, and how much of it
 * is filled. If the thread has no user registers, the first is absent and the second is 0. */
struct sample_record {
    struct perf_event_header header;
    struct record_origin origin;
    uint64_t first_period; /* The kernel does not update this when the period is changed. */
    uint64_t abi;
};

struct task_record {
    struct perf_event_header header;
    uint32_t pid, parent_pid, tid, parent_tid;
};

struct name_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    char name[];
};

struct mapping_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t address, size, offset;
    char path[];
};

struct loss_record {
    struct perf_event_header header;
    uint64_t event_id, count;
};

/* Puts a record's registers, which are those of `mask`, at their own numbers. */
void registers_unpack(uint64_t registers[REGISTERS], uint32_t mask, const uint64_t *words);

#endif
