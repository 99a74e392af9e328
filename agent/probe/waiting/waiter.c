#include "agent/probe/waiting/waiter.h"

#include "agent/probe/kit/clock.h"
#include "agent/probe/waiting/rules.h"

#include <jittop.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>

#define BRIEF_WAIT (SECOND / 2)

enum { MOST_RETRIES = 4, MOST_HOLDERS = 256 };

static struct threads *threads_of(const struct waiters *waiters)
{
    return &waiters->looker.sampler->threads;
}

static struct profile *profile_of(const struct waiters *waiters)
{
    return &waiters->looker.resolver->profile;
}

struct waiter *waiter_get(struct waiters *waiters, pid_t tid)
{
    struct waiter **waiter = address_map_add(&waiters->by_tid, (uint64_t)tid);
    if (!*waiter) {
        *waiter = xcalloc(1, sizeof **waiter);
        (*waiter)->tid = tid;
    }
    return *waiter;
}

void waiter_free(struct waiter *waiter)
{
    if (waiter->stalls)
        stalls_close(waiter->stalls);
    free(waiter->stalls);
    free(waiter);
}

struct profile_row waiter_row(struct waiters *waiters, const struct waiter *waiter)
{
    const struct place *place = &waiter->place;
    struct profile_row row = {.texts[WAITS_THREAD] =
                                  threads_pool(threads_of(waiters), waiter->tid)};
    if (!waiter->is_blocked) {
        row.numbers[WAITS_STACK] = waiter->ran.time > waiter->blocked.time ? waiter->ran.stack : 0;
        return row;
    }
    row.numbers[WAITS_STACK] = place->stack;
    row.numbers[WAITS_HOLDER] = place->holder;
    row.texts[WAITS_KIND] = wait_kind_names[place->kind];
    row.texts[WAITS_SYMBOL] = place->symbol;
    row.texts[WAITS_CAUSE] = place->cause;
    return row;
}

/* ---- Event loops and stalls ----------------------------------------------------------------- */

static struct stalls *stalls_of(struct waiters *waiters, struct waiter *waiter)
{
    if (!waiter->stalls) {
        waiter->stalls = xcalloc(1, sizeof *waiter->stalls);
        *(struct waiter **)address_map_add(&waiters->stalling, (uint64_t)waiter->tid) = waiter;
    }
    return waiter->stalls;
}

/* A script or a worker also runs a loop, but nobody waits for it. A loop counts if it serves
 * sockets, or if it is the main thread's and has waited for events, as an editor's does. */
static void seek_loop(struct waiters *waiters, struct waiter *waiter, const struct sample *sample)
{
    struct target *target = waiters->looker.resolver->target;
    bool is_main = waiter->tid == target_pid(target);
    /* The first loop that is found may be a passing one, as that of an execSync at start-up is. */
    bool is_idle = sample->is_waiting && waiter->place.kind == WAIT_IDLE;
    bool is_doubted = is_idle && waiter->loop.clock && !waiter->was_idle_in_loop;
    if (waiter_has_timed_loop(waiter) && !is_doubted)
        return;
    /* Most threads never have a loop, so the search slows down, but for a main one that waits. */
    size_t doublings = !is_main ? 8 : sample->is_waiting ? 1 : 4;
    if (is_doubted || sample->time > waiter->loop_sought_at +
                                         (SECOND / 8 << smaller(waiter->searches, doublings))) {
        waiter->searches++;
        struct loop loop = loop_find(target, sample);
        waiter->loop = loop.clock ? loop : waiter->loop;
        waiter->loop_sought_at = sample->time;
        waiter->was_idle_in_loop |= is_idle && waiter->loop.clock;
    }
    if (waiter->loop.clock)
        waiter->is_event_loop =
            waiter->loop.has_clients || (is_main && waiter->idle_in_loop >= SHORTEST_STALL);
}

/* Where the loop's time tells nothing, a turn begins when the thread wakes, unless that is from a
 * wait in the middle of its work. */
static uint64_t turn_by_waking(struct waiters *waiters, const struct waiter *waiter,
                               struct loop_look look)
{
    struct loop_look last = waiter->turns.last;
    bool goes_on =
        last.state == LOOP_IS_BLOCKED || (last.state == LOOP_RUNS && look.state == LOOP_IS_BLOCKED);
    return goes_on ? last.turn : threads_get(threads_of(waiters), waiter->tid)->woke_at;
}

static void follow_loop(struct waiters *waiters, struct waiter *waiter, uint64_t turn,
                        struct thread_clocks clocks)
{
    struct loop_look look = {.time = waiter->blocked.looked_at,
                             .turn = turn ? turn - waiters->looker.sampler->to_target_clock : 0,
                             .running = clocks.running,
                             .queued = clocks.queued};
    if (waiter->is_blocked)
        look.state = waiter->place.kind == WAIT_IDLE ? LOOP_IS_IDLE : LOOP_IS_BLOCKED;
    if (waiter->loop.is_reentered && threads_of(waiters)->has_records)
        look.turn = turn_by_waking(waiters, waiter, look);
    uint64_t last = waiter->turns.last.time;
    if (waiter->turns.last.state == LOOP_IS_IDLE)
        waiter->idle_in_loop +=
            (look.state == LOOP_IS_IDLE ? look.time : larger(last, waiters->still_until)) - last;
    waiter->is_event_loop |=
        waiter->tid == threads_of(waiters)->pid && waiter->idle_in_loop >= SHORTEST_STALL;
    struct stall stall = turns_look(&waiter->turns, look);
    if (!waiter->is_event_loop)
        return;
    struct stalls *stalls = stalls_of(waiters, waiter);
    if (stall.length)
        PUSH(stalls->ended) = stall;
    if (look.state == LOOP_IS_BLOCKED)
        stalls_add_glimpse(
            stalls, (struct glimpse){look.time, waiter->place.stack, waiter->place.stack, false});
}

/* Where the collector runs on the program's own thread, an unbroken run of its samples is a pause.
 * Time in the kernel neither breaks nor begins one. */
static void follow_collector(struct waiter *waiter, const struct sample *sample,
                             const struct stack *stack, uint64_t worth)
{
    bool goes_on =
        sample->time < waiter->collection.began + waiter->collection.length + SECOND / 20 &&
        (!stack->collection || stack->collection == waiter->collection_number);
    if (stack->collection)
        waiter->collection_number = stack->collection;
    if (stack->state == CPU_KERNEL ? !waiter->collected : stack->state != CPU_GC || !goes_on) {
        if (waiter->collected >= SHORTEST_STALL && waiter->stalls)
            PUSH(waiter->stalls->ended) = waiter->collection;
        waiter->collected = 0;
    }
    if (stack->state != CPU_GC && !(waiter->collected && goes_on))
        return;
    if (!waiter->collected)
        waiter->collection.began = sample->time - worth / 2;
    waiter->collected += worth;
    waiter->collection.length = sample->time + worth / 2 - waiter->collection.began;
}

void waiter_note_sample(struct waiters *waiters, const struct sample *sample, uint32_t stack_number,
                        uint64_t worth)
{
    const struct stack *stack = &waiters->looker.resolver->stack;
    struct waiter *waiter = waiter_get(waiters, sample->tid);
    waiters->sampled += worth;
    waiter->ran = glimpse_of(stack, stack_number, sample->time);
    if (stack->count && !waiter->runs_program) {
        waiter->runs_program = true;
        threads_get(threads_of(waiters), sample->tid)->is_helper = false;
    }
    if (!waiter->runs_program)
        return;
    seek_loop(waiters, waiter, sample);
    if (!waiter_has_timed_loop(waiter))
        follow_collector(waiter, sample, stack, worth);
    if (waiter_has_timed_loop(waiter) || waiter->collected >= SHORTEST_STALL / 2)
        stalls_add_glimpse(stalls_of(waiters, waiter), waiter->ran);
}

/* ---- Looking -------------------------------------------------------------------------------- */

static uint64_t time_of_retry(const struct place *place, uint64_t now)
{
    return place->retries < MOST_RETRIES ? now + (SECOND / 4 << place->retries) : 0;
}

/* Gives false if the thread is not blocked. A helper thread of the VM that is back where it was is
 * not walked again. */
static bool find_place(struct waiters *waiters, struct waiter *waiter, uint64_t turns)
{
    struct looker *looker = &waiters->looker;
    const uint64_t *registers = looker->sample.registers;
    struct place old = waiter->place, *place = &waiter->place;
    if (!look_at_call(looker, waiter->tid))
        return false;
    if (old.kind == WAIT_IDLE && !old.has_frames && !old.retry_at &&
        old.stack_pointer == registers[SP] && old.program_counter == registers[PC]) {
        place->turns = turns;
        return true;
    }
    const struct stack *stack = look_at_stack(looker);
    if (!stack)
        return false;
    struct wait *wait = &looker->wait;
    uint64_t now = looker->sample.time;
    bool is_same_wait = old.since && old.turns == turns;
    *place =
        (struct place){.stack_pointer = registers[SP],
                       .program_counter = registers[PC],
                       .since = is_same_wait && old.holder_tid == wait->holder ? old.since : now,
                       .turns = turns,
                       .stack = stack_tree_number(&profile_of(waiters)->tree, stack),
                       .holder_tid = wait->holder,
                       .kind = wait->kind,
                       .has_frames = stack->count > 0,
                       .retries = is_same_wait || !stack->count ? old.retries + 1 : 0};
    snprintf(place->symbol, sizeof place->symbol, "%s", wait->symbol ? wait->symbol : "");
    place->retry_at = stack->is_whole ? 0 : time_of_retry(place, now);
    waiter->is_event_loop |= wait->is_event_loop && !waiter->loop.clock;
    if (place->has_frames || wait->system_call != SYS_futex)
        seek_loop(waiters, waiter, &looker->sample);
    wait->is_event_loop = waiter->is_event_loop;
    place->cause = cause_of_wait(wait, stack);
    if (!is_same_wait && old.kind != WAIT_IDLE && now < old.since + BRIEF_WAIT)
        waiters->busy_at = now;
    if (place->stack != old.stack || place->kind != old.kind || waiters->busy_at == now)
        waiters->news_at = now;
    waiter->runs_program |= place->has_frames || waiter->tid == threads_of(waiters)->pid;
    threads_get(threads_of(waiters), waiter->tid)->is_helper =
        !waiter->runs_program && !waiter->is_event_loop;
    return true;
}

/* The queue's time has no stack, since a thread may be put off its CPU anywhere. */
static void count_queued_time(struct waiters *waiters, struct waiter *waiter,
                              const struct thread *thread, uint64_t now)
{
    uint64_t queued = thread->clocks.queued - smaller(thread->clocks.queued, thread->delay);
    if (queued < waiter->queued + MILLISECOND)
        return;
    bool is_throttled = quota_is_reached(&waiters->quota, now);
    struct profile_row row = {
        .texts = {[WAITS_KIND] = wait_kind_names[WAIT_CPU],
                  [WAITS_THREAD] = threads_pool(threads_of(waiters), waiter->tid),
                  [WAITS_SYMBOL] = is_throttled ? "quota" : "run queue",
                  [WAITS_CAUSE] = is_throttled ? cause_of_throttling : NULL}};
    jittop_add(profile_cell(profile_of(waiters), PROFILE_WAITS, 0, row), queued - waiter->queued);
    waiter->queued = queued;
}

static bool is_still(const struct waiter *waiter, struct thread_clocks clocks)
{
    return waiter->is_blocked && clocks.turns == waiter->place.turns &&
           clocks.running == waiter->blocked.clocks.running;
}

/* A holder that is blocked shows its stack. One that runs has only its samples, and one of those
 * counts if it was taken between two looks that both found this holder.
 *
 * This is no sighting of the holder. Those stand for the waits that were missed, so they must be
 * made regardless of what a thread does. */
static uint32_t stack_of_holder(struct waiters *waiters, const struct place *place)
{
    pid_t tid = place->holder_tid;
    struct waiter **found = address_map_find(&waiters->by_tid, (uint64_t)tid);
    struct waiter *holder = found ? *found : NULL;
    struct threads *threads = threads_of(waiters);
    struct thread *thread = holder ? threads_get(threads, tid) : NULL;
    if (!thread || !threads_read_clocks(threads, tid, thread))
        return 0;
    uint64_t turns = thread->clocks.turns;
    /* A thread gives up the global lock before it blocks. */
    if (!(threads->has_records && thread->is_runnable) && strcmp(place->symbol, GLOBAL_LOCK) != 0) {
        if (is_still(holder, thread->clocks))
            return holder->place.stack;
        if (holder->holding.stack && holder->holding.turns == turns)
            return holder->holding.stack;
        const struct stack *stack =
            look_at_call(&waiters->looker, tid) ? look_at_stack(&waiters->looker) : NULL;
        if (stack) {
            holder->holding.turns = turns;
            return holder->holding.stack = stack_tree_number(&profile_of(waiters)->tree, stack);
        }
    }
    return holder->ran.time > place->since ? holder->ran.stack : 0;
}

/* Finding the holder's stack may take several tries, so all threads that wait at one place share
 * it. */
static void find_holder(struct waiters *waiters, struct place *place, uint64_t now)
{
    uint32_t stack = stack_of_holder(waiters, place);
    struct glimpse *known = address_map_add_within(&waiters->holders, place->stack, MOST_HOLDERS);
    if (stack)
        *known = (struct glimpse){.time = now, .stack = stack};
    if (known->stack && now < known->time + SECOND) {
        place->holder = known->stack;
    } else if (place->retries < 4 * MOST_RETRIES) {
        place->retry_at = now;
        waiters->wants_samples = true;
    }
}

static struct sighting sighting_of(const struct waiters *waiters, const struct thread *thread)
{
    bool has_records = threads_of(waiters)->has_records;
    return (struct sighting){.time = probe_now(),
                             .clocks = thread->clocks,
                             .log = has_records ? thread->log : (struct wait_log){0},
                             .blocked_at = has_records ? thread->recorded_at : 0,
                             .interval = waiters->interval};
}

/* The address lasts until the next call. */
static struct seen_waits *seen_in_pool(struct waiters *waiters, const struct waiter *waiter)
{
    const char *pool = threads_pool(threads_of(waiters), waiter->tid);
    return pool ? address_map_add(&waiters->pools, (uintptr_t)pool) : NULL;
}

/* A thread that was there at the first round is counted from then, and another from its birth. */
static void begin_counting(const struct waiters *waiters, struct waiter *waiter,
                           struct sighting seen)
{
    uint64_t born = seen.log.resumed_at ? seen.log.resumed_at : seen.time - seen.interval / 2;
    waiter->blocked = waiters->has_looked ? blocked_time_begin(born, (struct thread_clocks){0})
                                          : blocked_time_begin(seen.time, seen.clocks);
    waiter->queued = waiter->blocked.clocks.queued;
}

static void count_sighting(struct waiters *waiters, struct waiter *waiter, struct sighting seen)
{
    struct place *place = &waiter->place;
    if (place->holder_tid && place->holder_tid != waiter->tid)
        find_holder(waiters, place, seen.time);
    seen.of_pool = seen_in_pool(waiters, waiter);
    blocked_time_see(
        &waiter->blocked,
        profile_cell(profile_of(waiters), PROFILE_WAITS, 0, waiter_row(waiters, waiter)), seen);
    threads_get(threads_of(waiters), waiter->tid)->log = (struct wait_log){.marked_at = seen.time};
}

static bool look(struct waiters *waiters, struct waiter *waiter)
{
    struct threads *threads = threads_of(waiters);
    struct thread *thread = threads_get(threads, waiter->tid);
    uint64_t turn =
        waiter->loop.clock ? loop_turn(waiters->looker.resolver->target, waiter->loop) : 0;
    if (!threads_read_clocks(threads, waiter->tid, thread))
        return false;
    /* The records must reach the wait that the clocks are of, which may have begun just now. */
    if (!is_still(waiter, thread->clocks) && sampler_has_news(waiters->looker.sampler)) {
        sampler_collect(waiters->looker.sampler);
        thread = threads_get(threads, waiter->tid);
    }
    struct sighting seen = sighting_of(waiters, thread);
    bool may_be_blocked = !threads->has_records || !thread->is_runnable;
    if (!waiter->blocked.time)
        begin_counting(waiters, waiter, seen);
    count_queued_time(waiters, waiter, thread, seen.time);
    if (waiter->is_blocked && waiter->runs_program && waiters->still_until > waiter->blocked.time)
        blocked_time_stay(&waiter->blocked, waiters->still_until);

    bool needs_retry = waiter->place.retry_at && seen.time >= waiter->place.retry_at;
    if (is_still(waiter, seen.clocks) && !needs_retry)
        blocked_time_stay(&waiter->blocked, seen.time);
    else if ((waiter->is_blocked =
                  may_be_blocked && find_place(waiters, waiter, seen.clocks.turns)))
        count_sighting(waiters, waiter, seen);
    else
        blocked_time_miss(&waiter->blocked, seen.time);
    if (waiter->loop.clock)
        follow_loop(waiters, waiter, turn, seen.clocks);
    return true;
}

bool waiter_look(struct waiters *waiters, struct waiter *waiter)
{
    uint64_t turns = waiter->place.turns;
    return look(waiters, waiter) &&
           (!waiter->is_blocked || waiter->place.turns != turns || waiter->place.retries);
}

void waiter_catch_up(struct waiters *waiters, struct waiter *waiter)
{
    struct threads *threads = threads_of(waiters);
    struct thread *thread = threads_get(threads, waiter->tid);
    if (!waiter->is_blocked || !threads->has_records || thread->is_runnable || thread->has_ended ||
        thread->active_at >= thread->read_at)
        return;
    if (is_still(waiter, thread->clocks)) {
        blocked_time_stay(&waiter->blocked, probe_now());
    } else if (waiters->interval > SECOND / 2) {
        struct sighting seen = sighting_of(waiters, thread);
        seen.of_pool = seen_in_pool(waiters, waiter);
        blocked_time_assume(&waiter->blocked, seen);
        thread->log = (struct wait_log){.marked_at = waiter->blocked.time};
    }
}

void waiter_end(struct waiters *waiters, struct waiter *waiter)
{
    const struct thread *thread =
        address_map_find(&threads_of(waiters)->by_tid, (uint64_t)waiter->tid);
    struct sighting seen = sighting_of(waiters, thread ? thread : &(struct thread){0});
    seen.interval = smaller(seen.interval, SECOND / 10);
    blocked_time_end(&waiter->blocked, seen);
    if (waiter->dump_cell)
        jittop_subtract(waiter->dump_cell, 1);
    address_map_remove(&waiters->stalling, (uint64_t)waiter->tid);
    waiter_free(waiter);
}
