#include "agent/probe/sampler/rings.h"

#include "agent/probe/target/files.h"
#include "proto/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ALL_RINGS_SIZE = 4 << 20, /* Two kinds of event then fit the usual limit on locked memory. */
    RECORDS_IN_A_RING = 3,    /* at the least */
    MOST_EVENTS = 32768       /* Opening these takes about half a second. */
};

/* A ring belongs to an idle event on the probe itself, since one on a thread of the target would
 * hang up when that thread ends. */
static int open_ring_owner(int cpu)
{
    return event_open(&(struct event){.type = EVENT_IDLE}, 0, cpu);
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

/* The list reads like "0-3,8". A container may show a made-up one, so the target's affinity counts
 * too. */
static cpu_set_t online_cpus(pid_t target)
{
    cpu_set_t cpus;
    char list[4096];
    CPU_ZERO(&cpus);
    sched_getaffinity(target, sizeof cpus, &cpus);
    proc_read(AT_FDCWD, "/sys/devices/system/cpu/online", list, sizeof list);
    for (char *rest = list, *range; (range = strsep(&rest, ",")) && *range;) {
        unsigned long first = strtoul(range, &range, 10);
        unsigned long last = *range == '-' ? strtoul(range + 1, NULL, 10) : first;
        for (unsigned long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, &cpus);
    }
    return cpus;
}

uint64_t clock_offset_of(int folder, const char *path)
{
    char offsets[256], *rest;
    proc_read(folder, path, offsets, sizeof offsets);
    uint64_t seconds = (uint64_t)strtoll(status_field(offsets, "monotonic"), &rest, 10);
    return seconds * SECOND + strtoull(rest, NULL, 10);
}

static struct refusal open_each(struct rings *rings, const cpu_set_t *cpus)
{
    uint64_t clock_offset = clock_offset_of(AT_FDCWD, "/proc/self/timens_offsets");
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET((size_t)cpu, cpus))
            continue;
        int file = open_ring_owner(cpu);
        if (file < 0)
            return (struct refusal){REFUSED_ALL_EVENTS, errno};
        void *control = mmap(NULL, PAGE + rings->size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        if (control == MAP_FAILED) {
            close(file);
            return (struct refusal){REFUSED_RING, errno};
        }
        PUSH(rings->all) = (struct ring){file, cpu, control, clock_offset};
    }
    return (struct refusal){rings->all.count ? REFUSED_NOTHING : REFUSED_ON_TARGET, ESRCH};
}

/* A ring's size is a power of two. It is halved for as long as the kernel will not lock so much. */
struct refusal rings_open(struct rings *rings, pid_t target, size_t stack_size, size_t wish)
{
    if (is_fatal_to_ask())
        return (struct refusal){REFUSED_ALL_EVENTS, EPERM};
    cpu_set_t cpus = online_cpus(target);
    size_t least = larger(RECORDS_IN_A_RING * stack_size, PAGE), size = PAGE;
    size_t most = ALL_RINGS_SIZE / larger((size_t)CPU_COUNT(&cpus), 1);
    while (size < least || (size < wish && 2 * size <= most))
        size *= 2;
    for (;; size /= 2) {
        *rings = (struct rings){.size = size};
        struct refusal refusal = open_each(rings, &cpus);
        if (refusal.what)
            rings_close(rings);
        if (refusal.what != REFUSED_RING || size / 2 < least)
            return refusal;
    }
}

void rings_close(struct rings *rings)
{
    for (size_t i = 0; i < rings->all.count; i++) {
        munmap(rings->all.items[i].control, PAGE + rings->size);
        close(rings->all.items[i].file);
    }
    free(rings->all.items);
    *rings = (struct rings){0};
}

int rings_open_event(struct rings *rings, size_t index, struct deputy *deputy,
                     const struct event *event, pid_t tid)
{
    const struct ring *ring = &rings->all.items[index];
    int file = deputy_open_event(deputy, event, tid, ring->cpu);
    if (file >= 0 && ioctl(file, PERF_EVENT_IOC_SET_OUTPUT, ring->file) != 0) {
        close(file);
        return -1;
    }
    rings->event_count += file >= 0;
    return file;
}

void rings_close_event(struct rings *rings, int file)
{
    rings->event_count -= file >= 0;
    close_if_open(file);
}

/* The kernel gives the lowest free number, so that tells how many are in use. */
bool rings_have_room_for_thread(const struct rings *rings)
{
    enum { SPARE_DESCRIPTORS = 64 };
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    int lowest = fcntl(rings->all.items[0].file, F_DUPFD_CLOEXEC, 0);
    close_if_open(lowest);
    return lowest >= 0 && rings->event_count + rings->all.count <= MOST_EVENTS &&
           (size_t)lowest + 2 * rings->all.count + SPARE_DESCRIPTORS <= limit.rlim_cur;
}

bool rings_have_records(const struct rings *rings)
{
    for (size_t i = 0; i < rings->all.count; i++)
        if (ring_head(&rings->all.items[i]) != ring_tail(&rings->all.items[i]))
            return true;
    return false;
}

void ring_copy(const struct ring *ring, uint64_t position, void *bytes, size_t size)
{
    const uint8_t *data = (const uint8_t *)ring->control + ring->control->data_offset;
    size_t offset = position & (ring->control->data_size - 1);
    size_t before_end = smaller(size, ring->control->data_size - offset);
    memcpy(bytes, data + offset, before_end);
    memcpy((uint8_t *)bytes + before_end, data, size - before_end);
}

const uint8_t *ring_bytes(const struct ring *ring, uint64_t position, uint8_t *room, size_t size)
{
    size_t offset = position & (ring->control->data_size - 1);
    if (offset + size <= ring->control->data_size)
        return (const uint8_t *)ring->control + ring->control->data_offset + offset;
    ring_copy(ring, position, room, size);
    return room;
}

struct record ring_record_at(const struct ring *ring, uint64_t position)
{
    struct record record = {.position = position};
    ring_copy(ring, position, &record.header, sizeof record.header);
    size_t offset = record.header.type == PERF_RECORD_SAMPLE
                        ? sizeof record.header
                        : record.header.size - sizeof record.origin;
    ring_copy(ring, position + offset, &record.origin, sizeof record.origin);
    record.origin.time += ring->clock_offset;
    return record;
}

struct ring_sample ring_sample_of(const struct ring *ring, const struct record *record,
                                  uint32_t registers)
{
    struct sample_record start;
    ring_copy(ring, record->position, &start, sizeof start);
    unsigned mode = record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    struct ring_sample found = {.sample = {.tid = (pid_t)record->origin.tid,
                                           .time = record->origin.time,
                                           .weight = 1,
                                           .is_in_kernel = mode != PERF_RECORD_MISC_USER},
                                .first_period = start.first_period};
    if (start.abi != PERF_SAMPLE_REGS_ABI_64)
        return found;
    uint64_t words[REGISTERS + 1], filled = 0;
    size_t count = (size_t)__builtin_popcount(registers), size = (count + 1) * sizeof *words;
    ring_copy(ring, record->position + sizeof start, words, size);
    registers_unpack(found.sample.registers, registers, words);
    found.stack_position = record->position + sizeof start + size;
    if (words[count])
        ring_copy(ring, found.stack_position + words[count], &filled, sizeof filled);
    found.sample.stack_size = filled;
    return found;
}
