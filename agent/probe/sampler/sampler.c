#include "agent/probe/sampler/sampler.h"

#include "agent/probe/kit/clock.h"
#include "agent/probe/target/files.h"
#include "proto/protocol.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

enum { MOST_NEW_CODE = 4096, ENOUGH_OF_A_RECORD = 128 };

/* On a larger machine, a CPU gets its copier only once it has had a sample. */
enum { FEW_CPUS = 16 };

/* What goes on on one CPU. */
struct seat {
    struct copier *copier;        /* or NULL */
    uint64_t switches;            /* since the timers were last paced */
    struct record_origin running; /* the thread that is there and since when, or zeroes */
};

struct news {
    uint64_t time;
    pid_t tid;
    enum thread_news what;
};

static void sound_alarm_for(const struct sampler *sampler, int file)
{
    epoll_ctl(sampler->alarm, EPOLL_CTL_ADD, file, &(struct epoll_event){.events = EPOLLIN});
}

void sampler_open(struct sampler *sampler, pid_t pid, int process_folder)
{
    *sampler =
        (struct sampler){.deputy = DEPUTY(pid, process_folder),
                         .forks = forks_open(&sampler->deputy),
                         .timers = {.deputy = &sampler->deputy, .threads = &sampler->threads},
                         .orders = {.deputy = &sampler->deputy,
                                    .memory = -1,
                                    .alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)},
                         .alarm = epoll_create1(EPOLL_CLOEXEC),
                         .to_target_clock = clock_offset_of(process_folder, "timens_offsets") -
                                            clock_offset_of(AT_FDCWD, "/proc/self/timens_offsets")};
    threads_open(&sampler->threads, pid, process_folder);
    sound_alarm_for(sampler, sampler->orders.alarm);
}

void sampler_stop_copiers(struct sampler *sampler)
{
    for (size_t i = 0; i < sampler->timers.rings.all.count; i++)
        if (sampler->seats[i].copier) {
            copier_stop(sampler->seats[i].copier);
            sampler->seats[i].copier = NULL;
            sound_alarm_for(sampler, sampler->timers.rings.all.items[i].file);
        }
}

void sampler_close(struct sampler *sampler)
{
    sampler_stop_copiers(sampler);
    timers_close(&sampler->timers);
    breakpoint_close(&sampler->breakpoint);
    forks_close(&sampler->forks);
    threads_close(&sampler->threads);
    spool_close(&sampler->spool);
    deputy_stop(&sampler->deputy);
    close_if_open(sampler->orders.alarm);
    close_if_open(sampler->alarm);
    free(sampler->seats);
    free(sampler->news.items);
    free(sampler->new_code.items);
}

struct refusal sampler_start_timers(struct sampler *sampler, struct event event,
                                    uint64_t drain_interval)
{
    const struct rings *rings = &sampler->timers.rings;
    size_t ring_size = 2 * (drain_interval / event.period + 1) * event.stack_size;
    struct refusal refusal = timers_open(&sampler->timers, event, ring_size);
    sampler->orders.stack_size = smaller(event.stack_size, LARGEST_STACK);
    copier_reserve_priority();
    sampler->seats = xcalloc(rings->all.count, sizeof *sampler->seats);
    for (size_t i = 0; i < rings->all.count; i++)
        sound_alarm_for(sampler, rings->all.items[i].file);
    return refusal;
}

struct refusal sampler_prepare_breakpoint(struct sampler *sampler, struct event event)
{
    const struct rings *rings = &sampler->breakpoint.rings;
    struct refusal refusal =
        breakpoint_prepare(&sampler->breakpoint, sampler->deputy.target, event);
    for (size_t i = 0; i < rings->all.count; i++)
        sound_alarm_for(sampler, rings->all.items[i].file);
    return refusal;
}

void sampler_follow_deep_stack(struct sampler *sampler, pid_t tid, uint64_t end)
{
    sampler->orders.stack_ends[tid % STACK_ENDS] = end;
    timers_wake_at_once(&sampler->timers);
}

/* ---- The timers' rings ---------------------------------------------------------------------- */

static pid_t fork_of(const struct sampler *sampler, uint32_t pid)
{
    return (pid_t)pid == sampler->deputy.target ? 0 : (pid_t)pid;
}

static enum thread_news news_in(const struct record *record)
{
    if (!record_is_switch(record, true))
        return record->header.type == PERF_RECORD_EXIT ? THREAD_ENDS : THREAD_RUNS;
    return record->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? THREAD_IS_PREEMPTED
                                                                     : THREAD_BLOCKS;
}

/* Any record shows that its thread was on the CPU. A fork has run there since its previous record,
 * unless that record was of its being switched out. */
static void note_presence(struct sampler *sampler, struct seat *seat, const struct record *record)
{
    struct record_origin origin = record->origin;
    bool is_resuming = record_is_switch(record, false);
    if (!fork_of(sampler, origin.pid)) {
        PUSH(sampler->news) = (struct news){origin.time, (pid_t)origin.tid, news_in(record)};
    } else if (seat->running.tid == origin.tid && !is_resuming) {
        forks_add_run(&sampler->forks, (pid_t)origin.pid, seat->running.time, origin.time);
    }
    if (is_resuming)
        spool_note_resumption(&sampler->spool, (pid_t)origin.tid, origin.time);
    seat->switches += is_resuming;
    seat->running = origin;
    if (news_in(record) != THREAD_RUNS)
        seat->running.tid = 0;
}

static void take_timer_sample(struct sampler *sampler, size_t index, const struct record *record)
{
    const struct ring *ring = &sampler->timers.rings.all.items[index];
    struct copier *copier = sampler->seats[index].copier;
    const struct copy *copy = copier ? copier_find(copier, record->position) : NULL;
    struct ring_sample found = ring_sample_of(ring, record, ALL_REGISTERS);
    pid_t fork = fork_of(sampler, record->origin.pid);
    uint64_t time = record->origin.time;
    uint64_t worth = timers_weigh(&sampler->timers, index, record->origin, found.first_period);
    if (!fork) {
        struct thread *thread = threads_get(&sampler->threads, found.sample.tid);
        thread->sampled += worth;
        thread->delay += copy ? copy->ended - copy->stopped : 0;
    }
    if (!worth || (fork && time > forks_meet(&sampler->forks, fork, time)))
        return;
    struct taken_sample *taken = spool_add(&sampler->spool, ring, &found, copy);
    taken->fork = fork;
    taken->worth = worth;
    if (fork)
        sampler->forks.sampled_at = time;
}

static void note_mapping(struct sampler *sampler, const struct mapping_record *record)
{
    uint64_t last = record->address + record->size - 1;
    size_t count = sampler->new_code.count;
    if (*record->path == '/' && strcmp(record->path, "//anon") != 0 &&
        strcmp(record->path, "/dev/zero (deleted)") != 0)
        sampler->may_have_new_module = true;
    else if (count < MOST_NEW_CODE && (!count || sampler->new_code.items[count - 1] != last))
        PUSH(sampler->new_code) = last;
}

static void note_birth(struct sampler *sampler, const struct task_record *record, uint64_t time)
{
    pid_t fork = fork_of(sampler, record->pid);
    timers_note_birth(&sampler->timers, (pid_t)record->parent_tid, (pid_t)record->tid,
                      fork ? forks_meet(&sampler->forks, fork, time) : 0);
}

static void note_other_record(struct sampler *sampler, const struct ring *ring,
                              const struct record *record)
{
    uint64_t words[ENOUGH_OF_A_RECORD / sizeof(uint64_t) + 1] = {0};
    const void *body = words;
    bool is_targets = !fork_of(sampler, record->origin.pid);
    ring_copy(ring, record->position, words, smaller(record->header.size, ENOUGH_OF_A_RECORD));
    if (record->header.type == PERF_RECORD_FORK) {
        note_birth(sampler, body, record->origin.time);
    } else if (record->header.type == PERF_RECORD_EXIT) {
        timers_note_end(&sampler->timers, (pid_t)record->origin.tid);
    } else if (record->header.type == PERF_RECORD_COMM && is_targets) {
        const struct name_record *naming = body;
        threads_rename(&sampler->threads, (pid_t)naming->tid, naming->name);
    } else if (record->header.type == PERF_RECORD_MMAP && is_targets) {
        note_mapping(sampler, body);
    }
}

/* A record may have been dropped, and the kernel says so only with the next one. */
static void note_full_ring(struct sampler *sampler, struct seat *seat)
{
    sampler->may_have_new_module = sampler->timers.wants_renewal = true;
    sampler->overflowed_at = probe_now();
    seat->running.tid = 0;
}

static void start_copier(struct sampler *sampler, struct seat *seat, const struct ring *ring)
{
    epoll_ctl(sampler->alarm, EPOLL_CTL_DEL, ring->file, NULL);
    if (!(seat->copier = copier_start(&sampler->orders, ring)))
        sound_alarm_for(sampler, ring->file);
}

static void collect_timer_ring(struct sampler *sampler, size_t index)
{
    const struct ring *ring = &sampler->timers.rings.all.items[index];
    struct seat *seat = &sampler->seats[index];
    uint64_t own_switches = seat->copier ? copier_pause(seat->copier) : 0;
    sampler->threads.own_switches += own_switches;
    uint64_t now = probe_now(), position = ring_tail(ring), head = ring_head(ring);
    bool is_full = ring_is_full(ring, sampler->orders.stack_size), has_sample = false;
    while (position < head && spool_has_room(&sampler->spool)) {
        struct record record = ring_record_at(ring, position);
        position += record.header.size;
        if (record.header.type != PERF_RECORD_LOST)
            note_presence(sampler, seat, &record);
        if (record.header.type == PERF_RECORD_SAMPLE)
            take_timer_sample(sampler, index, &record);
        else if (record.header.type != PERF_RECORD_SWITCH)
            note_other_record(sampler, ring, &record);
        has_sample |= record.header.type == PERF_RECORD_SAMPLE;
    }
    ring_release(ring, position);
    seat->switches -= smaller(seat->switches, own_switches);
    if (is_full)
        note_full_ring(sampler, seat);
    /* A thread that is still there may be in a long system call, and leave no record. */
    struct thread *thread = address_map_find(&sampler->threads.by_tid, seat->running.tid);
    if (thread)
        thread->active_at = larger(thread->active_at, now);
    if (seat->copier)
        copier_resume(seat->copier);
    else if (sampler->timers.event.wakes_at_once &&
             (has_sample || sampler->timers.rings.all.count <= FEW_CPUS))
        start_copier(sampler, seat, ring);
}

/* The latest samples also stand for the time in which there will be none. */
static void pace_timers(struct sampler *sampler)
{
    struct timers *timers = &sampler->timers;
    uint64_t most = 0;
    for (struct seat *seat = sampler->seats; seat < sampler->seats + timers->rings.all.count;
         seat++) {
        most = larger(most, seat->switches);
        seat->switches = 0;
        seat->running.tid = timers->is_off ? 0 : seat->running.tid;
    }
    bool was_off = timers->is_off;
    uint64_t rest = timers_pace(timers, most);
    sampler->may_have_new_module |= was_off && !timers->is_off;
    if (rest)
        spool_stretch(&sampler->spool, timers->on_from,
                      1 + (double)rest / (double)(timers->off_at - timers->on_from));
}

/* ---- The breakpoint's rings ----------------------------------------------------------------- */

static void collect_breakpoint_ring(struct sampler *sampler, const struct ring *ring)
{
    struct breakpoint *breakpoint = &sampler->breakpoint;
    struct address_map writers = ADDRESS_MAP(uint64_t); /* the one that counts, by thread */
    uint64_t position = ring_tail(ring), head = ring_head(ring);
    while (position < head && spool_has_room(&sampler->spool)) {
        struct record record = ring_record_at(ring, position);
        position += record.header.size;
        if (record.header.type == PERF_RECORD_LOST) {
            struct loss_record loss;
            ring_copy(ring, record.position, &loss, sizeof loss);
            breakpoint->losses_reported += loss.count;
        }
        if (record.header.type != PERF_RECORD_SAMPLE)
            continue;
        breakpoint->hits_taken++;
        uint64_t *writer = address_map_add(&writers, record.origin.tid);
        if (*writer && *writer != record.origin.writer)
            continue;
        *writer = record.origin.writer;
        struct ring_sample found = ring_sample_of(ring, &record, breakpoint->event.registers);
        found.sample.weight = breakpoint_weigh_hit(breakpoint);
        spool_add(&sampler->spool, ring, &found, NULL)->kind = SAMPLE_OF_BREAKPOINT;
    }
    ring_release(ring, position);
    address_map_clear(&writers);
}

/* ---- Both ----------------------------------------------------------------------------------- */

bool sampler_has_news(const struct sampler *sampler)
{
    return rings_have_records(&sampler->timers.rings) ||
           rings_have_records(&sampler->breakpoint.rings);
}

static int by_time(const void *left, const void *right)
{
    const struct news *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

/* A thread may go to sleep on one CPU and wake on another. */
static void tell_threads(struct sampler *sampler)
{
    struct news *all = sampler->news.items;
    size_t count = sampler->news.count, sorted = 1;
    while (sorted < count && all[sorted - 1].time <= all[sorted].time)
        sorted++;
    if (sorted < count)
        qsort(all, count, sizeof *all, by_time);
    for (size_t i = 0; i < count; i++)
        threads_note_record(&sampler->threads, all[i].tid, all[i].time, all[i].what);
    sampler->news.count = 0;
}

void sampler_silence_alarm(const struct sampler *sampler)
{
    if (sampler->timers.event.wakes_at_once)
        eventfd_read(sampler->orders.alarm, &(eventfd_t){0});
}

bool sampler_collect(struct sampler *sampler)
{
    uint64_t began = probe_now();
    bool is_paced = timers_are_paced(&sampler->timers);
    sampler->threads.has_records =
        sampler->timers.rings.all.count && !sampler->timers.threads_left_out && !is_paced;
    for (size_t i = 0; i < sampler->timers.rings.all.count; i++)
        collect_timer_ring(sampler, i);
    tell_threads(sampler);
    if (sampler->overflowed_at >= began || is_paced)
        threads_note_loss(&sampler->threads);
    bool is_known = spool_has_room(&sampler->spool) && sampler->overflowed_at < began;
    spool_judge(&sampler->spool, is_known ? began : 0);
    if (sampler->timers.rings.all.count) {
        pace_timers(sampler);
        timers_tend(&sampler->timers);
    }

    if (sampler->breakpoint.files.count) {
        breakpoint_begin_collection(&sampler->breakpoint);
        for (size_t i = 0; i < sampler->breakpoint.rings.all.count; i++)
            collect_breakpoint_ring(sampler, &sampler->breakpoint.rings.all.items[i]);
        breakpoint_end_collection(&sampler->breakpoint, spool_has_room(&sampler->spool));
    }
    return spool_has_room(&sampler->spool);
}

void sampler_drain(struct sampler *sampler, void (*visit)(void *data, struct taken_sample *taken),
                   void *data)
{
    spool_sort(&sampler->spool);
    for (size_t i = 0; i < sampler->spool.samples.count; i++) {
        struct taken_sample *taken = &sampler->spool.samples.items[i];
        char name[THREAD_NAME_SIZE] = "";
        if (!taken->fork)
            memcpy(name, threads_name(&sampler->threads, taken->sample.tid), sizeof name);
        taken->sample.thread = name;
        taken->sample.is_forked = taken->fork != 0;
        taken->sample.target_time = taken->sample.time + sampler->to_target_clock;
        visit(data, taken);
    }
    spool_clear(&sampler->spool);
    forks_tend(&sampler->forks);
    sampler->new_code.count = 0;
    sampler->may_have_new_module = false;
}
