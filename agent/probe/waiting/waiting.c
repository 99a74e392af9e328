#include "agent/probe/waiting/waiting.h"

#include "agent/probe/kit/clock.h"
#include "agent/probe/waiting/rules.h"

#include <jittop.h>
#include <stdio.h>
#include <stdlib.h>

/* Looks are frequent while threads begin waits that are not idle, and rare while none runs. */
#define SHORT_INTERVAL (10 * MILLISECOND)
#define USUAL_INTERVAL (50 * MILLISECOND)
#define LONG_INTERVAL (100 * MILLISECOND)
#define MEMORY (10 * SECOND)

/* The budget of so long may be spent at once, which makes a first answer come sooner. */
#define SAVINGS (20 * SECOND)

enum { REST_FOR_WORK = 400 };

struct waiting *waiting_open(struct sampler *sampler, struct resolver *resolver)
{
    struct waiting *waiting = xcalloc(1, sizeof *waiting);
    waiting->waiters = (struct waiters){.looker = looker_open(sampler, resolver),
                                        .by_tid = ADDRESS_MAP(struct waiter *),
                                        .interval = USUAL_INTERVAL};
    waiting->pauses.is_collectors = true;
    waiting->opened_at = probe_now();
    quota_open(&waiting->waiters.quota, target_folder(resolver->target));
    declare_waiting_rules();
    return waiting;
}

static struct waiter *next_waiter(const struct waiting *waiting, size_t *cursor)
{
    struct waiter **waiter = address_map_next(&waiting->waiters.by_tid, cursor, NULL);
    return waiter ? *waiter : NULL;
}

void waiting_close(struct waiting *waiting)
{
    if (!waiting)
        return;
    size_t cursor = 0;
    for (struct waiter *waiter; (waiter = next_waiter(waiting, &cursor));)
        waiter_free(waiter);
    address_map_clear(&waiting->waiters.by_tid);
    looker_close(&waiting->waiters.looker);
    quota_close(&waiting->waiters.quota);
    free(waiting);
}

/* The agent's threads are none of the program's. */
static bool is_agents(const struct thread *thread)
{
    return strcmp(thread->name, "jittop") == 0 || strncmp(thread->name, "jittop ", 7) == 0;
}

static bool is_present(void *data, uint64_t tid, void *value)
{
    const struct threads *threads = data;
    struct waiter *waiter = *(struct waiter **)value;
    const struct thread *thread = address_map_find(&threads->by_tid, tid);
    if (thread && !thread->has_ended && !is_agents(thread))
        return true;
    blocked_time_end(&waiter->blocked, probe_now());
    if (waiter->dump_cell)
        jittop_subtract(waiter->dump_cell, 1);
    waiter_free(waiter);
    return false;
}

static uint64_t look_at_all(struct waiting *waiting)
{
    struct waiters *waiters = &waiting->waiters;
    struct threads *threads = &waiters->looker.sampler->threads;
    uint64_t began = clock_read(CLOCK_THREAD_CPUTIME_ID), tid;
    size_t cursor = 0;
    for (const struct thread *thread; (thread = address_map_next(&threads->by_tid, &cursor, &tid));)
        if (!thread->has_ended && !is_agents(thread))
            waiter_get(waiters, (pid_t)tid);
    address_map_filter(&waiters->by_tid, is_present, threads);
    waiters->wants_samples = false;
    cursor = 0;
    for (struct waiter *waiter; (waiter = next_waiter(waiting, &cursor));)
        waiter_look(waiters, waiter);
    return clock_read(CLOCK_THREAD_CPUTIME_ID) - began;
}

/* The first round walks every thread, which tells nothing of what the others will cost. */
static void make_round(struct waiting *waiting, uint64_t now, uint64_t wish)
{
    struct waiters *waiters = &waiting->waiters;
    if (waiters->has_looked)
        waiters->interval = now - waiting->last_round_at;
    uint64_t cost = look_at_all(waiting);
    if (waiters->has_looked) {
        waiting->usual_cost = (3 * waiting->usual_cost + cost) / 4;
        waiting->paid_until =
            larger(waiting->paid_until, now - smaller(now, SAVINGS)) + cost * REST_FOR_WORK;
    }
    waiters->has_looked = true;
    /* Savings are spent at four times the usual pace, so that they last for some seconds. */
    uint64_t rest = waiting->usual_cost * REST_FOR_WORK / (waiting->paid_until < now ? 4 : 1);
    waiting->paid_until = smaller(waiting->paid_until, now + rest);
    rest = larger(rest, wish);
    waiting->last_round_at = now;
    waiting->round_at = now + rest * 3 / 4 + (uint64_t)random() % (rest / 2);
}

void waiting_look(struct waiting *waiting, uint64_t ran_at)
{
    struct waiters *waiters = &waiting->waiters;
    uint64_t now = probe_now();
    uint64_t wish = waiters->busy_at && now < waiters->busy_at + MEMORY ? SHORT_INTERVAL
                    : now < ran_at + MEMORY / 5                       ? USUAL_INTERVAL
                                                                      : LONG_INTERVAL;
    bool is_round = now + MILLISECOND >= waiting->round_at;
    store_doubt(target_store(waiters->looker.resolver->target));
    if (is_round)
        make_round(waiting, now, wish);
    waiting->look_at = waiting->round_at;
    size_t cursor = 0;
    for (struct waiter *waiter; (waiter = next_waiter(waiting, &cursor));) {
        if (!waiter_has_timed_loop(waiter))
            continue;
        if (!is_round)
            waiter_look(waiters, waiter);
        uint64_t rest = turns_are_slow(&waiter->turns) ? SHORT_INTERVAL
                                                       : larger(wish, USUAL_INTERVAL) * 5 / 4;
        waiting->look_at = smaller(waiting->look_at, now + rest);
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
    for (struct waiter *waiter; (waiter = next_waiter(waiting, &cursor));)
        if (waiter->stalls)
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
    address_map_filter(&waiters->by_tid, is_present, &waiters->looker.sampler->threads);
    for (struct waiter *waiter; (waiter = next_waiter(waiting, &cursor));) {
        waiter_catch_up(waiters, waiter);
        count_in_dump(waiters, waiter);
    }
}
