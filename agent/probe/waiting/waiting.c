#include "agent/probe/waiting/waiting.h"

#include "agent/probe/kit/clock.h"
#include "agent/probe/waiting/rules.h"

#include <jittop.h>
#include <stdio.h>
#include <stdlib.h>

/* Looks are frequent while there are brief waits, and rare while the program sleeps. */
#define SHORT_INTERVAL (10 * MILLISECOND)
#define USUAL_INTERVAL (100 * MILLISECOND)
#define LONG_INTERVAL (200 * MILLISECOND)
#define MEMORY (10 * SECOND)

/* So much CPU time may be saved up. It is spent at four times the pace of the budget, which makes a
 * first answer come sooner, and one about new trouble. */
#define SAVINGS (40 * MILLISECOND)

/* The budget is this part of a CPU, and less while looks find each thread where it was before. */
enum { REST_FOR_WORK = 500, REST_FOR_NO_NEWS = 1500 };

struct waiting *waiting_open(struct sampler *sampler, struct resolver *resolver)
{
    struct waiting *waiting = xcalloc(1, sizeof *waiting);
    waiting->waiters = (struct waiters){.looker = looker_open(sampler, resolver),
                                        .by_tid = ADDRESS_MAP(struct waiter *),
                                        .stalling = ADDRESS_MAP(struct waiter *),
                                        .holders = ADDRESS_MAP(struct glimpse),
                                        .pools = ADDRESS_MAP(struct seen_waits)};
    waiting->pauses.is_collectors = true;
    waiting->opened_at = waiting->looked_at = probe_now();
    waiting->savings = SAVINGS;
    waiting->credit = 1;
    quota_open(&waiting->waiters.quota, target_folder(resolver->target));
    declare_waiting_rules();
    return waiting;
}

static struct waiter *next_waiter(const struct address_map *map, size_t *cursor)
{
    struct waiter **waiter = address_map_next(map, cursor, NULL);
    return waiter ? *waiter : NULL;
}

void waiting_close(struct waiting *waiting)
{
    if (!waiting)
        return;
    size_t cursor = 0;
    for (struct waiter *waiter; (waiter = next_waiter(&waiting->waiters.by_tid, &cursor));)
        waiter_free(waiter);
    address_map_clear(&waiting->waiters.by_tid);
    address_map_clear(&waiting->waiters.stalling);
    address_map_clear(&waiting->waiters.holders);
    address_map_clear(&waiting->waiters.pools);
    free(waiting->round.items);
    looker_close(&waiting->waiters.looker);
    quota_close(&waiting->waiters.quota);
    free(waiting);
}

/* The agent's threads are none of the program's. */
static bool is_watched(const struct thread *thread)
{
    return !thread->has_ended && !thread->is_ending && strcmp(thread->name, "jittop") != 0 &&
           strcmp(thread->name, "jittop callback") != 0;
}

static bool is_present(void *data, uint64_t tid, void *value)
{
    struct waiters *waiters = data;
    struct waiter *waiter = *(struct waiter **)value;
    const struct thread *thread = address_map_find(&waiters->looker.sampler->threads.by_tid, tid);
    if (thread && is_watched(thread))
        return true;
    waiter_end(waiters, waiter);
    return false;
}

void waiting_forget_ended(struct waiting *waiting)
{
    address_map_filter(&waiting->waiters.by_tid, is_present, &waiting->waiters);
}

static void begin_round(struct waiting *waiting, uint64_t now)
{
    struct waiters *waiters = &waiting->waiters;
    struct threads *threads = &waiters->looker.sampler->threads;
    size_t cursor = 0;
    uint64_t tid;
    waiting->round.count = 0;
    for (const struct thread *thread; (thread = address_map_next(&threads->by_tid, &cursor, &tid));)
        if (is_watched(thread))
            PUSH(waiting->round) = waiter_get(waiters, (pid_t)tid)->tid;
    waiting_forget_ended(waiting);
    waiters->has_looked = waiting->round_began != 0;
    waiters->interval = now - larger(waiting->round_began, waiting->opened_at);
    waiters->wants_samples = false;
    waiting->round_began = now;
}

/* The first round is made at once and is free, since it gives every thread its place. */
static void go_on_with_round(struct waiting *waiting, uint64_t now)
{
    struct waiters *waiters = &waiting->waiters;
    uint64_t rest = now < waiters->news_at + MEMORY / 2 ? REST_FOR_WORK : REST_FOR_NO_NEWS;
    /* The target's CPU time earns as much as the wall clock does. */
    int64_t earned = (int64_t)((now - waiting->looked_at + waiters->sampled) / rest);
    int64_t gift = (int64_t)smaller((uint64_t)earned * 3, waiting->savings);
    waiters->sampled = 0;
    waiting->looked_at = now;
    waiting->savings -= (uint64_t)gift;
    waiting->credit += earned + gift;
    if (waiting->credit <= 0)
        return;
    if (!waiting->round.count)
        begin_round(waiting, now);
    uint64_t began = clock_read(CLOCK_THREAD_CPUTIME_ID), cost = 0;
    while (waiting->round.count && (!waiters->has_looked || (int64_t)cost < waiting->credit)) {
        pid_t tid = waiting->round.items[--waiting->round.count];
        struct waiter **waiter = address_map_find(&waiters->by_tid, (uint64_t)tid);
        if ((waiter && waiter_look(waiters, *waiter)) || !waiting->round.count)
            cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - began;
    }
    waiting->credit -= waiters->has_looked ? (int64_t)cost : 0;
    if (waiting->credit > 0) {
        waiting->savings = smaller(waiting->savings + (uint64_t)waiting->credit, SAVINGS);
        waiting->credit = 0;
    }
}

static uint64_t wished_interval(const struct waiting *waiting, uint64_t now, uint64_t ran_at)
{
    uint64_t busy_at = waiting->waiters.busy_at;
    if (busy_at && now < busy_at + MEMORY && waiting->credit >= 0)
        return SHORT_INTERVAL;
    if (now >= ran_at + 2 * LONG_INTERVAL)
        return LONG_INTERVAL;
    return waiting->waiters.stalling.count ? SHORTEST_STALL / 2 : USUAL_INTERVAL;
}

static uint64_t draw_rest(const struct waiting *waiting, uint64_t now, uint64_t ran_at)
{
    uint64_t rest = wished_interval(waiting, now, ran_at);
    return rest * 3 / 4 + (uint64_t)random() % (rest / 2);
}

void waiting_look(struct waiting *waiting, uint64_t ran_at)
{
    struct waiters *waiters = &waiting->waiters;
    uint64_t now = probe_now();
    /* While the program sleeps, only the VM's helpers and stacks that were cut need a look. */
    if (ran_at < waiting->round_began && !waiting->round.count &&
        now < waiting->round_began + SECOND && !waiting->is_hurried) {
        waiting->waiters.still_until = now;
        waiting->look_at = waiting->round_at = now + draw_rest(waiting, now, ran_at);
        return;
    }
    store_doubt(target_store(waiters->looker.resolver->target));
    if (now + MILLISECOND >= waiting->round_at) {
        go_on_with_round(waiting, now);
        waiting->round_at = now + draw_rest(waiting, now, ran_at);
    }
    waiting->look_at = waiting->round_at;
    waiting->is_hurried = waiters->wants_samples;
    size_t cursor = 0;
    for (struct waiter *waiter; (waiter = next_waiter(&waiters->stalling, &cursor));) {
        if (!waiter_has_timed_loop(waiter))
            continue;
        if (waiter->blocked.looked_at < now)
            waiter_look(waiters, waiter);
        waiting->is_hurried |= !waiter->turns.is_over;
        if (turns_are_slow(&waiter->turns))
            waiting->look_at = smaller(waiting->look_at, now + SHORT_INTERVAL);
    }
}

static void show_stalls_of(struct waiters *waiters, struct waiter *waiter)
{
    struct profile *profile = &waiters->looker.resolver->profile;
    struct stalls *stalls = waiter->stalls;
    struct stall present = turns_present_stall(&waiter->turns);
    if (!waiter_has_timed_loop(waiter))
        present = waiter->collected >= SHORTEST_STALL ? waiter->collection : (struct stall){0};
    else if (present.length < 10 * SHORTEST_STALL)
        present = (struct stall){0};
    if (!stalls->ended.count && !present.length)
        return;
    const char *pool = threads_pool(&waiters->looker.sampler->threads, waiter->tid);
    for (size_t i = 0; i < stalls->ended.count; i++)
        stalls_show(stalls, profile, pool, stalls->ended.items[i]);
    stalls->ended.count = 0;
    stalls_show(stalls, profile, pool, present);
}

/* A pause that was over before the watching began is not counted. */
static void show_pause(struct waiting *waiting)
{
    struct resolver *resolver = waiting->waiters.looker.resolver;
    struct pause pause = resolver->reader->last_pause(resolver->state);
    uint64_t end = pause.ended ? pause.ended : probe_now();
    if (pause.began && end > waiting->opened_at && end >= pause.began + SHORTEST_STALL)
        stalls_show(&waiting->pauses, &resolver->profile, NULL,
                    (struct stall){pause.began, end - pause.began});
}

void waiting_show_stalls(struct waiting *waiting)
{
    size_t cursor = 0;
    if (waiting->waiters.looker.resolver->reader->last_pause)
        show_pause(waiting);
    for (struct waiter *waiter; (waiter = next_waiter(&waiting->waiters.stalling, &cursor));)
        show_stalls_of(&waiting->waiters, waiter);
}

static void count_in_dump(struct waiters *waiters, struct waiter *waiter)
{
    if (waiter->is_blocked && waiter->dumped == waiter->blocked.cell)
        return;
    if (waiter->dump_cell)
        jittop_subtract(waiter->dump_cell, 1);
    waiter->dump_cell = profile_cell(&waiters->looker.resolver->profile, PROFILE_DUMP, 0,
                                     waiter_row(waiters, waiter));
    waiter->dumped = waiter->is_blocked ? waiter->blocked.cell : NULL;
    jittop_add(waiter->dump_cell, 1);
}

static void say_why_waits_are_missing(const struct waiting *waiting)
{
    const struct looker *looker = &waiting->waiters.looker;
    char why[REFUSAL_SIZE], note[TEXT_LIMIT];
    explain_unreadable_memory(looker->refusal, target_pid(looker->resolver->target), why);
    snprintf(note, sizeof note, "What threads wait for cannot be read: %s.", why);
    jittop_note(profile_shapes[PROFILE_WAITS].name, note);
}

void waiting_refresh(struct waiting *waiting)
{
    struct waiters *waiters = &waiting->waiters;
    if (waiters->looker.refusal) {
        say_why_waits_are_missing(waiting);
        return;
    }
    size_t cursor = 0;
    for (struct waiter *waiter; (waiter = next_waiter(&waiting->waiters.by_tid, &cursor));) {
        if (waiting->has_refreshed)
            waiter_catch_up(waiters, waiter);
        else if (waiter->blocked.time) /* A viewer's time begins with the first update. */
            waiter->blocked.time = probe_now();
        count_in_dump(waiters, waiter);
    }
    waiting->has_refreshed = true;
}
