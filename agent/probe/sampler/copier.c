#include "agent/probe/sampler/copier.h"

#include "agent/probe/kit/clock.h"
#include "agent/probe/target/files.h"
#include "proto/protocol.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A thread that is switched out this soon was still in the sample's interrupt, which takes up to
 * 200 us in a virtual machine. One that the scheduler lets go on keeps its CPU for milliseconds. */
#define LONGEST_DELAY (MILLISECOND / 4)
#define LONGEST_CALL (3 * MILLISECOND)

/* The kernel ends the probe if a copier with a real-time priority ever keeps a CPU for so long. */
enum { LONGEST_TURN_US = 500000 };

enum { LARGEST_COPY = CAPTURE_ROOM + DEEPEST_STACK, STORE_SIZE = 2 * LARGEST_COPY };

struct copier {
    const struct copy_orders *orders;
    struct ring ring;
    pthread_t thread;
    int stop;   /* an eventfd */
    int events; /* an epoll for that and the ring, since poll would keep the host waiting longer */
    struct {
        pid_t pid;
        int memory;
    } fork; /* the last that had a sample */

    pthread_mutex_t lock; /* over the ring's tail, and all that follows */
    uint64_t position;    /* up to which it has seen the ring */
    VECTOR(struct copy) copies;
    size_t found, used;
    uint64_t preemptions;
    uint8_t store[STORE_SIZE], stack[LARGEST_STACK];
};

void copier_reserve_priority(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_RTPRIO, &limit) == 0 && limit.rlim_cur == 0)
        setrlimit(RLIMIT_RTPRIO, &(struct rlimit){1, larger(limit.rlim_max, 1)});
    setrlimit(RLIMIT_RTTIME, &(struct rlimit){LONGEST_TURN_US, LONGEST_TURN_US});
}

/* With the lowest real-time priority a thread takes the CPU at once when it wakes. Where that is
 * not allowed, a short slice does the same from Linux 6.12 on, unless the machine is crowded. */
static void take_seat(int cpu)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice, deadline, period;
    } attributes = {.size = sizeof attributes,
                    .policy = SCHED_OTHER,
                    .nice = getpriority(PRIO_PROCESS, 0),
                    .slice = MILLISECOND / 10};
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET((size_t)cpu, &cpus);
    if (sched_setaffinity(0, sizeof cpus, &cpus) != 0 ||
        sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}) != 0)
        syscall(SYS_sched_setattr, 0, &attributes, 0);
}

/* Goes through the new records. Gives when the thread of the last sample among them was switched
 * out, or 0 unless it is out now. */
static uint64_t find_stopped_sample(struct copier *copier, struct record *sample)
{
    uint64_t stopped = 0, head = ring_head(&copier->ring);
    struct record record = *sample = (struct record){0};
    for (copier->position = larger(copier->position, ring_tail(&copier->ring));
         copier->position < head;) {
        record = ring_record_at(&copier->ring, copier->position);
        copier->position += record.header.size;
        if (record.header.type == PERF_RECORD_SAMPLE) {
            *sample = record;
            stopped = 0;
        } else if (record.header.type == PERF_RECORD_SWITCH &&
                   record.origin.tid == sample->origin.tid) {
            stopped = record_is_switch(&record, true) ? record.origin.time : 0;
        }
    }
    copier->preemptions += record_is_switch(&record, true) &&
                           record.header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT &&
                           record.origin.pid == (uint32_t)copier->orders->deputy->target;
    return stopped;
}

/* A fork may be gone in a moment, so the probe is told of it at once. */
static int memory_of(struct copier *copier, pid_t pid, bool *wants_collection)
{
    const struct copy_orders *orders = copier->orders;
    if (pid == orders->deputy->target)
        return orders->memory;
    if (pid != copier->fork.pid) {
        close_if_open(copier->fork.memory);
        copier->fork.pid = pid;
        copier->fork.memory = deputy_open_memory(orders->deputy, pid);
        *wants_collection = true;
    }
    return copier->fork.memory;
}

static size_t read_deeper(struct copier *copier, const struct sample *sample, int memory)
{
    uint64_t from = sample->registers[SP] + sample->stack_size;
    uint64_t size = copier->orders->stack_ends[sample->tid % STACK_ENDS] - from;
    if (sample->stack_size < copier->orders->stack_size || size > DEEPEST_STACK)
        return 0;
    ssize_t length = pread(memory, copier->store + copier->used, size, (off_t)from);
    return length < 0 ? 0 : (size_t)length / 8 * 8;
}

/* A thread in the kernel is switched out only when its call returns, which may take long. It also
 * runs again during the copy if it holds the lock on its memory. But if it had gone on from the
 * call, it would have written to its stack. */
static bool is_still_in_call(const struct sample *sample, int memory)
{
    uint8_t now[PAGE];
    size_t size = smaller(sample->stack_size, sizeof now);
    return sample->is_in_kernel &&
           pread(memory, now, size, (off_t)sample->registers[SP]) == (ssize_t)size &&
           memcmp(now, sample->stack, size) == 0;
}

static void make_copy(struct copier *copier, const struct record *record, uint64_t stopped,
                      int memory)
{
    const struct copy_orders *orders = copier->orders;
    struct ring_sample found = ring_sample_of(&copier->ring, record, ALL_REGISTERS);
    struct sample *sample = &found.sample;
    uint64_t delay = stopped - sample->time;
    if (!sample->stack_size || delay > (sample->is_in_kernel ? LONGEST_CALL : LONGEST_DELAY))
        return;
    struct copy *copy = &PUSH(copier->copies);
    *copy = (struct copy){.position = record->position,
                          .stopped = stopped,
                          .deeper = copier->store + copier->used,
                          .deeper_size = read_deeper(copier, sample, memory)};
    copy->capture.memory = memory;
    copy->capture.room = copier->store + copier->used + copy->deeper_size;
    sample->thread = "";
    sample->is_forked = (pid_t)record->origin.pid != orders->deputy->target;
    if (orders->capture || sample->is_in_kernel)
        sample->stack =
            ring_bytes(&copier->ring, found.stack_position, copier->stack, sample->stack_size);
    if (orders->capture)
        orders->capture(orders->state, sample, &copy->capture);
    copy->ended = probe_now();
    bool has_run = ring_head(&copier->ring) != copier->position;
    if (has_run || delay > LONGEST_DELAY) {
        if (!is_still_in_call(sample, memory)) {
            copier->copies.count--;
            return;
        }
        copy->is_proven = has_run;
    }
    copier->used += copy->deeper_size + (copy->capture.size + 7) / 8 * 8;
}

static void look(struct copier *copier)
{
    struct record record;
    bool wants_collection = false;
    pthread_mutex_lock(&copier->lock);
    uint64_t stopped = find_stopped_sample(copier, &record);
    if (stopped && copier->used + LARGEST_COPY <= STORE_SIZE)
        make_copy(copier, &record, stopped,
                  memory_of(copier, (pid_t)record.origin.pid, &wants_collection));
    wants_collection |=
        copier->used > (STORE_SIZE - LARGEST_COPY) / 2 ||
        copier->position - ring_tail(&copier->ring) > copier->ring.control->data_size / 2;
    pthread_mutex_unlock(&copier->lock);
    if (wants_collection)
        eventfd_write(copier->orders->alarm, 1);
}

static void *run(void *data)
{
    struct copier *copier = data;
    take_seat(copier->ring.cpu);
    for (struct epoll_event event = {.data.fd = -1}; event.data.fd != copier->stop;)
        if (epoll_wait(copier->events, &event, 1, -1) > 0)
            look(copier);
    return NULL;
}

static void copier_free(struct copier *copier)
{
    close_if_open(copier->stop);
    close_if_open(copier->events);
    close_if_open(copier->fork.memory);
    free(copier->copies.items);
    free(copier);
}

static bool listen_to(const struct copier *copier, int file)
{
    struct epoll_event event = {.events = EPOLLIN | EPOLLET, .data.fd = file};
    return epoll_ctl(copier->events, EPOLL_CTL_ADD, file, &event) == 0;
}

struct copier *copier_start(const struct copy_orders *orders, const struct ring *ring)
{
    struct copier *copier = xcalloc(1, sizeof *copier);
    copier->orders = orders;
    copier->ring = *ring;
    copier->stop = eventfd(0, EFD_CLOEXEC);
    copier->events = epoll_create1(EPOLL_CLOEXEC);
    copier->fork.memory = -1;
    pthread_mutex_init(&copier->lock, NULL);
    if (listen_to(copier, copier->stop) && listen_to(copier, ring->file) &&
        pthread_create(&copier->thread, NULL, run, copier) == 0)
        return copier;
    copier_free(copier);
    return NULL;
}

void copier_stop(struct copier *copier)
{
    eventfd_write(copier->stop, 1);
    pthread_join(copier->thread, NULL);
    copier_free(copier);
}

uint64_t copier_pause(struct copier *copier)
{
    pthread_mutex_lock(&copier->lock);
    return copier->preemptions;
}

void copier_resume(struct copier *copier)
{
    copier->copies.count = copier->found = copier->used = copier->preemptions = 0;
    pthread_mutex_unlock(&copier->lock);
}

const struct copy *copier_find(struct copier *copier, uint64_t position)
{
    while (copier->found < copier->copies.count &&
           copier->copies.items[copier->found].position < position)
        copier->found++;
    bool is_there = copier->found < copier->copies.count &&
                    copier->copies.items[copier->found].position == position;
    return is_there ? &copier->copies.items[copier->found] : NULL;
}
