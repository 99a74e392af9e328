#include "agent/probe/sampler/timers.h"

#include "agent/probe/kit/clock.h"
#include "agent/probe/target/files.h"
#include "proto/protocol.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>

/* Until it is changed, a first period costs the host a sample each time that it passes. */
#define SHORTEST_FIRST_PERIOD (MILLISECOND / 5)
#define COST_OF_A_SAMPLE (15 * MILLISECOND / 1000)
#define SHORTEST_REST (20 * MILLISECOND)
#define TIME_FOR_HEIRS (150 * MILLISECOND)

/* A CPU may have 15,000 switches a second with the timers on, and half as many at once. */
#define TIME_FOR_A_SWITCH (SECOND / 15000)

enum {
    SAMPLES_WITH_ONE_PERIOD = 16, /* A change loses what has passed of the period. */
    REST_FOR_WORK = 200,          /* Renewals take at most this part of a CPU. */
    REST_FOR_DEBT = 3,            /* Timers that must be paced anyway get fewer switches still. */
    MOST_CREDITS = 4096
};

struct timer {
    int file;
    unsigned samples;     /* since the period was set */
    uint64_t period;      /* since `steady_from` */
    uint64_t steady_from; /* or 0 while it has its first period */
};

struct timed_thread {
    struct timer *timers; /* one for each ring, or NULL unless they are its own */
    /* With an event that is not inherited, the kernel never takes a thread's events and its heir's
     * to be alike. It would swap those instead of stopping and starting them. */
    int anchor;
    uint64_t opened_at, keeps_first_until, ends_at;
    bool has_random_period, has_heirs, is_stale, is_present;
};

static void close_timers(struct timers *timers, const struct timed_thread *thread)
{
    if (!thread->timers)
        return;
    for (size_t i = 0; i < timers->rings.all.count; i++)
        rings_close_event(&timers->rings, thread->timers[i].file);
    close_if_open(thread->anchor);
    free(thread->timers);
}

uint64_t timers_shortest_period(const struct timers *timers)
{
    uint64_t period = timers->event.period;
    return smaller(period, larger(period / 16, SHORTEST_FIRST_PERIOD));
}

/* Steps of an irrational part of the circle cover it more evenly than random ones. */
static uint64_t first_period(const struct timers *timers, size_t index)
{
    const uint32_t root_of_two = 0x6a09e667;
    uint32_t draw = timers->draw + (uint32_t)index * root_of_two;
    return larger(timers->event.period * draw >> 32, timers_shortest_period(timers));
}

/* The old timers are closed last, so that no time goes unsampled. Returns 0 or an errno. */
static int open_timers(struct timers *timers, pid_t tid, struct timed_thread *thread)
{
    const uint32_t golden_ratio = 0x9e3779b9;
    struct timed_thread fresh = {
        .timers = xcalloc(timers->rings.all.count, sizeof *fresh.timers),
        .anchor = deputy_open_event(timers->deputy, &(struct event){.type = EVENT_IDLE}, tid, -1),
        .ends_at = thread->ends_at,
        .has_random_period = !timers->threads_left_out,
        .is_present = true};
    int error = fresh.anchor < 0 ? errno : 0;
    timers->draw += golden_ratio;
    fresh.opened_at = probe_now();
    for (size_t i = 0; i < timers->rings.all.count; i++) {
        struct event event = timers->event;
        event.period = fresh.has_random_period ? first_period(timers, i) : event.period;
        fresh.timers[i].file =
            error ? -1 : rings_open_event(&timers->rings, i, timers->deputy, &event, tid);
        error = error || fresh.timers[i].file >= 0 ? error : errno;
    }
    close_timers(timers, error ? &fresh : thread);
    if (!error)
        *thread = fresh;
    return error;
}

/* Returns 0, or the errno for which a thread that is still there was left out. */
static int adopt(struct timers *timers, pid_t tid, size_t *left_out)
{
    struct timed_thread *thread = address_map_add(&timers->by_tid, (uint64_t)tid);
    thread->is_present = true;
    if (thread->timers)
        return 0;
    int error = *left_out || !rings_have_room_for_thread(&timers->rings)
                    ? EMFILE
                    : open_timers(timers, tid, thread);
    /* It may have started a thread that inherited nothing, which only a listing will show. */
    timers->wants_renewal |= !error;
    thread->is_present = error != ESRCH;
    *left_out += error && thread->is_present;
    return thread->is_present ? error : 0;
}

static int adopt_all(struct timers *timers)
{
    size_t left_out = 0, count, cursor = 0;
    int first_error = 0;
    pid_t *tids = threads_list(timers->threads, &count);
    for (size_t i = 0; i < count; i++) {
        int error = adopt(timers, tids[i], &left_out);
        first_error = first_error ? first_error : error;
    }
    free(tids);
    uint64_t tid, now = probe_now();
    for (struct timed_thread *thread; (thread = address_map_next(&timers->by_tid, &cursor, &tid));)
        if (thread->ends_at > now) {
            adopt(timers, (pid_t)tid, &left_out);
            timers->wants_renewal = true;
        }
    timers->threads_left_out = left_out;
    return first_error;
}

/* Renewing a parent's timers ends the copies that its heirs have. If some heirs have no timers of
 * their own, the copies stay, unless their period is a short first one. */
static bool renew_or_forget(void *data, uint64_t tid, void *value)
{
    struct timers *timers = data;
    struct timed_thread *thread = value;
    bool has_needless_copies =
        thread->has_heirs && (!timers->threads_left_out || thread->has_random_period);
    if (!thread->is_present && (!thread->has_heirs || has_needless_copies)) {
        close_timers(timers, thread);
        return false;
    }
    bool is_parent = thread->has_heirs;
    if (thread->timers && (has_needless_copies || thread->is_stale) &&
        open_timers(timers, (pid_t)tid, thread) == 0 && is_parent && timers->has_brief_heirs)
        thread->keeps_first_until = thread->opened_at + TIME_FOR_HEIRS;
    return true;
}

static int renew(struct timers *timers)
{
    uint64_t began = clock_read(CLOCK_THREAD_CPUTIME_ID);
    size_t cursor = 0;
    for (struct timed_thread *thread; (thread = address_map_next(&timers->by_tid, &cursor, NULL));)
        thread->is_present = false;
    timers->wants_renewal = false;
    int error = adopt_all(timers);
    address_map_filter(&timers->by_tid, renew_or_forget, timers);
    timers->has_brief_heirs = false;
    uint64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - began;
    timers->rest_until = probe_now() + larger(cost * REST_FOR_WORK, SHORTEST_REST);
    return error;
}

static bool may_sample_kernel(struct event event)
{
    event.samples_kernel = true;
    int trial = event_open(&event, 0, -1);
    close_if_open(trial);
    return trial >= 0;
}

struct refusal timers_open(struct timers *timers, struct event event, size_t ring_size)
{
    timers->by_tid = ADDRESS_MAP(struct timed_thread);
    timers->credits = ADDRESS_MAP(int64_t);
    timers->draw = arc4random();
    struct refusal refusal =
        rings_open(&timers->rings, timers->deputy->target, event.stack_size, ring_size);
    if (refusal.what)
        return refusal;
    event.samples_kernel = may_sample_kernel(event);
    timers->event = event;
    int error = renew(timers);
    timers->rest_until = 0;
    if (!error || timers->rings.event_count)
        return (struct refusal){0};
    timers_close(timers);
    return (struct refusal){REFUSED_ON_TARGET, error};
}

static void close_all(struct timers *timers)
{
    size_t cursor = 0;
    for (struct timed_thread *thread; (thread = address_map_next(&timers->by_tid, &cursor, NULL));)
        close_timers(timers, thread);
    address_map_clear(&timers->by_tid);
    timers->fired.count = 0;
}

void timers_close(struct timers *timers)
{
    close_all(timers);
    rings_close(&timers->rings);
    address_map_clear(&timers->credits);
    free(timers->fired.items);
    *timers = (struct timers){0};
}

/* The first sample stands for a whole period, and so does one more each time that one has passed.
 */
static uint64_t weigh_by_credit(struct timers *timers, uint64_t writer, uint64_t first_period)
{
    uint64_t period = timers->event.period;
    bool is_first = !address_map_find(&timers->credits, writer);
    int64_t *credit = address_map_add_within(&timers->credits, writer, MOST_CREDITS);
    if (is_first || first_period >= period)
        return larger(period, first_period);
    *credit += (int64_t)first_period;
    if (*credit + (int64_t)first_period / 2 >= (int64_t)period) {
        *credit -= (int64_t)period;
        return period;
    }
    /* A renewal ends this waste, so it may come sooner by as much as that is worth. */
    timers->rest_until -= smaller(timers->rest_until, COST_OF_A_SAMPLE * REST_FOR_WORK);
    return 0;
}

uint64_t timers_weigh(struct timers *timers, size_t index, struct record_origin origin,
                      uint64_t first_period)
{
    const struct timed_thread *thread = address_map_find(&timers->by_tid, origin.tid);
    if (thread && thread->timers && origin.time > thread->opened_at) {
        if (origin.writer != origin.opened)
            return 0;
        struct timer *timer = &thread->timers[index];
        if (++timer->samples == SAMPLES_WITH_ONE_PERIOD || !timer->steady_from)
            PUSH(timers->fired) = (pid_t)origin.tid;
        if (timer->steady_from && origin.time > timer->steady_from)
            return timer->period;
    }
    return weigh_by_credit(timers, origin.writer, first_period);
}

void timers_note_birth(struct timers *timers, pid_t parent, pid_t tid, uint64_t ends_at)
{
    ((struct timed_thread *)address_map_add(&timers->by_tid, (uint64_t)tid))->ends_at = ends_at;
    struct timed_thread *thread = address_map_find(&timers->by_tid, (uint64_t)parent);
    if (thread && thread->timers)
        thread->has_heirs = true;
    timers->wants_renewal = true;
}

void timers_note_end(struct timers *timers, pid_t tid)
{
    struct timed_thread *thread = address_map_find(&timers->by_tid, (uint64_t)tid);
    timers->has_brief_heirs |= !thread || !thread->timers;
    if (thread)
        thread->ends_at = 0;
    timers->wants_renewal = true;
}

void timers_wake_at_once(struct timers *timers)
{
    if (timers->event.wakes_at_once)
        return;
    size_t cursor = 0;
    for (struct timed_thread *thread; (thread = address_map_next(&timers->by_tid, &cursor, NULL));)
        thread->is_stale = true;
    timers->event.wakes_at_once = timers->wants_renewal = true;
    timers->rest_until = 0;
}

static void change_periods(const struct timers *timers, const struct timed_thread *thread,
                           uint64_t now)
{
    uint64_t mean = timers->event.period;
    for (struct timer *timer = thread->timers; timer < thread->timers + timers->rings.all.count;
         timer++) {
        bool is_due = timer->steady_from ? timer->samples >= SAMPLES_WITH_ONE_PERIOD
                                         : timer->samples && now >= thread->keeps_first_until;
        if (!is_due)
            continue;
        timer->period = mean * 3 / 4 + (uint64_t)random() % (mean / 2);
        timer->samples = 0;
        ioctl(timer->file, PERF_EVENT_IOC_PERIOD, &timer->period);
        timer->steady_from = timer->steady_from ? timer->steady_from : probe_now();
    }
}

/* Timers that are only disabled would still cost the host a quarter as much. */
static void turn_off(struct timers *timers)
{
    uint64_t began = clock_read(CLOCK_THREAD_CPUTIME_ID);
    close_all(timers);
    timers->is_off = true;
    timers->paid_until += (clock_read(CLOCK_THREAD_CPUTIME_ID) - began) * REST_FOR_WORK;
}

uint64_t timers_pace(struct timers *timers, uint64_t switches)
{
    uint64_t now = probe_now();
    timers->paid_until =
        larger(timers->paid_until, now - SECOND / 2) + switches * TIME_FOR_A_SWITCH;
    if (timers->is_off)
        timers->off_at = now;
    if (timers->is_off && now >= larger(timers->paid_until, timers->rest_until)) {
        timers->is_off = false;
        renew(timers);
        timers->on_from = probe_now();
    } else if (!timers->is_off && switches && timers->paid_until > now + SHORTEST_REST &&
               now > timers->on_from + SHORTEST_REST) {
        timers->paid_until = now + (timers->paid_until - now) * REST_FOR_DEBT;
        turn_off(timers);
        timers->off_at = now;
        return larger(timers->paid_until, timers->rest_until) - now;
    }
    return 0;
}

bool timers_are_paced(const struct timers *timers)
{
    return timers->is_off || (timers->off_at && probe_now() < timers->off_at + 2 * SECOND);
}

void timers_tend(struct timers *timers)
{
    uint64_t now = probe_now();
    for (size_t i = 0; i < timers->fired.count; i++)
        change_periods(timers, address_map_find(&timers->by_tid, (uint64_t)timers->fired.items[i]),
                       now);
    timers->fired.count = 0;
    if (timers->wants_renewal && now >= timers->rest_until && !timers->is_off)
        renew(timers);
}
