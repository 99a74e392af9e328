#include "agent/probe/sampler/events.h"

#include "agent/probe/target/files.h"
#include "agent/probe/target/memory.h"
#include "proto/protocol.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ALL_RINGS_SIZE = 4 << 20, /* Two kinds of event then fit the usual limit on locked memory. */
    RECORDS_IN_A_RING = 3,    /* at the least */
    MOST_EVENTS = 32768,      /* Opening these takes about half a second. */
    SPARE_DESCRIPTORS = 64,
    LISTINGS = 3
};

static int open_event(const struct perf_event_attr *attributes, pid_t tid, int cpu)
{
    return (int)syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* A ring belongs to an idle event on the probe itself, since one on a thread of the target would
 * hang up when that thread ends. */
static int open_ring_owner(int cpu)
{
    return open_event(&(struct perf_event_attr){.size = sizeof(struct perf_event_attr),
                                                .type = PERF_TYPE_SOFTWARE,
                                                .config = PERF_COUNT_SW_DUMMY,
                                                .exclude_kernel = true,
                                                .use_clockid = true,
                                                .clockid = CLOCK_MONOTONIC},
                      0, cpu);
}

/* A seccomp filter may kill instead of refusing, as systemd's do, so a child tries first. */
static bool is_fatal_to_ask(void)
{
    int status = 0;
    pid_t child = prctl(PR_GET_SECCOMP) == 0 ? -1 : fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        open_ring_owner(-1);
        _exit(0);
    }
    return child > 0 && waitpid(child, &status, 0) == child && WIFSIGNALED(status);
}

static void close_rings(struct events *events)
{
    for (size_t i = 0; i < events->rings.count; i++) {
        if (events->rings.items[i].control != MAP_FAILED)
            munmap(events->rings.items[i].control, PAGE + events->ring_size);
        close(events->rings.items[i].file);
    }
    events->rings.count = 0;
}

static struct events_failure open_rings(struct events *events)
{
    for (int cpu = 0, cpus = (int)sysconf(_SC_NPROCESSORS_CONF); cpu < cpus; cpu++) {
        int file = open_ring_owner(cpu);
        if (file < 0 && errno == ENODEV)
            continue;
        if (file < 0)
            return (struct events_failure){EVENTS_FORBIDDEN, errno};
        void *control =
            mmap(NULL, PAGE + events->ring_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        struct events_failure failure = {EVENTS_NO_RING, errno};
        APPEND(events->rings) = (struct ring){file, cpu, control};
        if (control == MAP_FAILED)
            return failure;
    }
    return (struct events_failure){0};
}

/* A ring's size is a power of two. It is halved for as long as the kernel will not lock so much. */
static struct events_failure open_largest_rings(struct events *events, size_t wish)
{
    size_t least = RECORDS_IN_A_RING * (size_t)events->attributes.sample_stack_user;
    size_t most = ALL_RINGS_SIZE / (size_t)sysconf(_SC_NPROCESSORS_CONF);
    events->ring_size = PAGE;
    while (events->ring_size < least || (events->ring_size < wish && 2 * events->ring_size <= most))
        events->ring_size *= 2;
    for (;; events->ring_size /= 2) {
        struct events_failure failure = open_rings(events);
        if (failure.step != EVENTS_NO_RING || events->ring_size / 2 < larger(least, PAGE))
            return failure;
        close_rings(events);
    }
}

/* Returns 0 or an errno. A thread that has just ended is no failure. */
static int open_on_thread(struct events *events, pid_t tid)
{
    for (size_t i = 0; i < events->rings.count; i++) {
        const struct ring *ring = &events->rings.items[i];
        int file = open_event(&events->attributes, tid, ring->cpu);
        if (file < 0)
            return errno == ESRCH ? 0 : errno;
        APPEND(events->files) = file;
        if (ioctl(file, PERF_EVENT_IOC_SET_OUTPUT, ring->file) != 0)
            return errno;
    }
    return 0;
}

static bool has_room_for_thread(const struct events *events)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    int last = events->files.count ? events->files.items[events->files.count - 1]
                                   : events->rings.items[events->rings.count - 1].file;
    return events->files.count + events->rings.count <= MOST_EVENTS &&
           (size_t)last + events->rings.count + SPARE_DESCRIPTORS <= limit.rlim_cur;
}

/* A thread that starts meanwhile inherits nothing if its parent's turn has not come, so the threads
 * are listed again. One that did inherit then has two events, of which the sampler uses one. */
static int open_on_threads(struct events *events, struct threads *threads)
{
    struct address_map seen = ADDRESS_MAP(bool);
    int error = 0;
    for (size_t listing = 0, known = SIZE_MAX; listing < LISTINGS && known != seen.count;
         listing++) {
        size_t count;
        pid_t *tids = threads_list(threads, &count);
        known = seen.count;
        for (size_t i = 0; i < count && !error; i++) {
            if (address_map_find(&seen, (uint64_t)tids[i]))
                continue;
            address_map_add(&seen, (uint64_t)tids[i]);
            if (has_room_for_thread(events))
                error = open_on_thread(events, tids[i]);
            else
                events->threads_left_out++;
        }
        free(tids);
    }
    address_map_clear(&seen);
    return error;
}

struct events_failure events_open(struct events *events, struct perf_event_attr attributes,
                                  size_t ring_size, struct threads *threads)
{
    attributes.size = sizeof attributes;
    attributes.inherit = attributes.inherit_thread = attributes.remove_on_exec = true;
    attributes.exclude_kernel = attributes.exclude_hv = attributes.use_clockid = true;
    attributes.clockid = CLOCK_MONOTONIC;
    *events = (struct events){.attributes = attributes};
    if (is_fatal_to_ask())
        return (struct events_failure){EVENTS_FORBIDDEN, EPERM};
    struct events_failure failure = open_largest_rings(events, ring_size);
    if (!failure.step && (failure.error = open_on_threads(events, threads)))
        failure.step = EVENTS_NOT_ON_TARGET;
    if (failure.step)
        events_close(events);
    return failure;
}

void events_close(struct events *events)
{
    for (size_t i = 0; i < events->files.count; i++)
        close(events->files.items[i]);
    close_rings(events);
    free(events->files.items);
    free(events->rings.items);
    *events = (struct events){0};
}

int events_modify(struct events *events)
{
    for (size_t i = 0; i < events->files.count; i++)
        if (ioctl(events->files.items[i], PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &events->attributes))
            return errno;
    return 0;
}

static uint64_t read_count(int file)
{
    uint64_t count;
    return read(file, &count, sizeof count) == sizeof count ? count : 0;
}

uint64_t events_count(const struct events *events)
{
    uint64_t count = 0;
    for (size_t i = 0; i < events->files.count; i++)
        count += read_count(events->files.items[i]);
    return count;
}

uint64_t events_count_own(struct perf_event_attr attributes, void (*function)(void))
{
    attributes.size = sizeof attributes;
    attributes.exclude_kernel = attributes.exclude_hv = true;
    int file = open_event(&attributes, 0, -1);
    function();
    uint64_t count = read_count(file);
    close_if_open(file);
    return count;
}

bool events_have_full_ring(const struct events *events)
{
    size_t margin = PAGE + events->attributes.sample_stack_user;
    for (size_t i = 0; i < events->rings.count; i++) {
        const struct perf_event_mmap_page *control = events->rings.items[i].control;
        uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_RELAXED);
        if (head - control->data_tail + margin > control->data_size)
            return true;
    }
    return false;
}

static void copy_out(const struct ring *ring, uint64_t position, void *room, size_t size)
{
    const uint8_t *data = (const uint8_t *)ring->control + ring->control->data_offset;
    size_t offset = position % ring->control->data_size;
    size_t before_end = smaller(size, ring->control->data_size - offset);
    memcpy(room, data + offset, before_end);
    memcpy((uint8_t *)room + before_end, data, size - before_end);
}

bool ring_take(const struct ring *ring, struct perf_event_header *room)
{
    uint64_t tail = ring->control->data_tail;
    if (tail == __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE))
        return false;
    copy_out(ring, tail, room, sizeof *room);
    copy_out(ring, tail, room, room->size);
    __atomic_store_n(&ring->control->data_tail, tail + room->size, __ATOMIC_RELEASE);
    return true;
}
