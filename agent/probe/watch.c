#include "agent/probe/watch.h"

#include "agent/probe/generic/generic.h"
#include "agent/probe/kit/clock.h"
#include "agent/probe/privileges.h"
#include "agent/probe/target/files.h"
#include "agent/probe/target/usage.h"

#include <stdio.h>

enum {
    DEFAULT_STACK_SIZE = 8192,
    DEFAULT_HIT_STACK_SIZE = 64,
    DEFAULT_POLL_MS = 100,
    YOUNG_POLL_MS = 20,
    FORK_POLL_MS = 5 /* The samples of a fork are lost if it ends before they are resolved. */
};

/* A reader may take some polls to find its way, but after that a sleeping VM has nothing new. */
#define TIME_TO_SETTLE (3 * SECOND)

static uint64_t process_time(const struct watch *watch)
{
    return watch->usage[USAGE_USER_TIME] + watch->usage[USAGE_SYSTEM_TIME];
}

static bool update_usage(struct watch *watch)
{
    watch->usage_time = probe_now();
    return usage_update(watch->usage, target_pid(watch->target), target_folder(watch->target));
}

/* Without the memory, a VM's reader can tell no more than its threads and its native functions. */
static struct vm_reader usable_reader(const struct target *target, const struct vm_reader *given)
{
    struct vm_reader reader = *given;
    if (target_memory_error(target)) {
        reader = generic_reader;
        reader.name = given->name;
        reader.title = NULL;
        reader.jit_options = given->jit_options;
        reader.thread_states = given->thread_states;
        reader.symbol_states = given->symbol_states;
    }
    reader.stack_size = reader.stack_size ? reader.stack_size : DEFAULT_STACK_SIZE;
    reader.hit_stack_size = reader.hit_stack_size ? reader.hit_stack_size : DEFAULT_HIT_STACK_SIZE;
    reader.hit_registers = reader.hit_registers ? reader.hit_registers : ALL_REGISTERS;
    reader.poll_ms = reader.poll_ms ? reader.poll_ms : DEFAULT_POLL_MS;
    return reader;
}

static unsigned slow_poll_ms(const struct watch *watch)
{
    return (unsigned)larger(watch->reader.poll_ms, DEFAULT_POLL_MS);
}

static void refuse_breakpoint(struct watch *watch, struct refusal refusal)
{
    if (!refusal.what)
        return;
    explain_refusal(refusal, target_pid(watch->target), watch->breakpoint_refusal);
    watch->status.breakpoint_refusal = watch->breakpoint_refusal;
}

static void set_baseline(struct watch *watch)
{
    update_usage(watch);
    watch->settled_system_time = watch->usage[USAGE_SYSTEM_TIME];
    threads_set_baseline(&watch->sampler.threads, process_time(watch));
}

static void start_sampling(struct watch *watch, unsigned hz)
{
    const struct vm_reader *reader = &watch->reader;
    watch->refusal = sampler_start_timers(
        &watch->sampler,
        (struct event){.type = EVENT_TIMER,
                       .period = SECOND / hz,
                       .stack_size = (uint32_t)reader->stack_size,
                       .registers = ALL_REGISTERS,
                       .tells_of_mappings = !reader->toggles_protection,
                       .wakes_at_once = reader->capture && !reader->wants_capture},
        slow_poll_ms(watch) * MILLISECOND);
    watch->status.is_sampling = !watch->refusal.what;
    watch->sampler.orders.memory = target_memory_file(watch->target);
    if (reader->breakpoint)
        refuse_breakpoint(
            watch, sampler_prepare_breakpoint(
                       &watch->sampler,
                       (struct event){.type = EVENT_BREAKPOINT,
                                      .stack_size = (uint32_t)reader->hit_stack_size,
                                      .registers = reader->hit_registers | 1 << SP | 1 << PC}));
    set_baseline(watch);
}

void watch_open(struct watch *watch, struct target *target, const struct vm_reader *reader,
                unsigned hz)
{
    *watch = (struct watch){
        .target = target, .reader = usable_reader(target, reader), .pace = pace_for(hz)};
    uint64_t age = process_age(target_folder(target)), now = probe_now();
    watch->opened_at = watch->ran_at = now;
    watch->started = age < now ? now - age : now;
    watch->ledger = ledger_open(NULL, hz ? SECOND / hz : 0);
    watch->ledger.clumped_pool = ended_threads;
    sampler_open(&watch->sampler, target_pid(target), target_folder(target));
    set_baseline(watch);
    if (hz)
        start_sampling(watch, hz);
    else
        watch->status.breakpoint_refusal = "nothing is sampled, because of --cpu 0";
    write_cpu_note(watch, watch->note);
}

bool watch_drop_privileges(struct watch *watch)
{
    int folder = target_folder(watch->target);
    if (watch->ledger.period && privileges_exceed(folder)) {
        sampler_stop_copiers(&watch->sampler); /* Each thread has capabilities of its own. */
        deputy_start(&watch->sampler.deputy, target_memory_file(watch->target));
    }
    return privileges_drop(folder);
}

void watch_start(struct watch *watch)
{
    struct sampler *sampler = &watch->sampler;
    watch->resolver = resolver_open(watch->target, &watch->reader, &watch->status);
    watch->ledger.profile = &watch->resolver->profile;
    sampler->orders.state = sampler->threads.state = watch->state = watch->resolver->state;
    sampler->orders.capture = watch->reader.capture;
    sampler->threads.full_name = watch->reader.thread_name;
    if (watch->ledger.period)
        watch->waiting = waiting_open(sampler, watch->resolver);
    if (watch->status.is_sampling)
        jittop_complete(builtin_shapes[TABLE_CPU].name, 0);
}

void watch_close(struct watch *watch)
{
    waiting_close(watch->waiting);
    sampler_close(&watch->sampler);
    resolver_close(watch->resolver);
    ledger_close(&watch->ledger);
    target_close(watch->target);
}

/* ---- Draining ------------------------------------------------------------------------------- */

static void view_fork(struct watch *watch, pid_t fork)
{
    if (fork == watch->fork_in_view)
        return;
    int memory = fork ? forks_memory(&watch->sampler.forks, fork) : -1;
    watch->fork_in_view = fork;
    watch->is_fork_lost = fork && memory < 0;
    target_read_fork(watch->target, memory);
}

static struct cpu_cells resolve(struct watch *watch, struct taken_sample *taken)
{
    struct sample *sample = &taken->sample;
    struct profile *profile = &watch->resolver->profile;
    const char *pool =
        taken->fork ? forked_processes : threads_pool(&watch->sampler.threads, sample->tid);
    view_fork(watch, taken->fork);
    if (watch->is_fork_lost)
        watch->time_of_lost_forks += taken->worth;
    if (watch->is_fork_lost || !sample->registers[SP])
        return profile_state_cells(profile, sample->is_in_kernel ? CPU_KERNEL : CPU_UNKNOWN, pool);
    struct cpu_cells cells = resolver_resolve(watch->resolver, sample, pool);
    if (!taken->fork)
        waiter_note_sample(&watch->waiting->waiters, sample, cells.stack_number,
                           taken->worth * sample->weight);
    depth_follow(&watch->depth, &watch->sampler, watch->resolver, sample);
    return cells;
}

static void on_sample(void *data, struct taken_sample *taken)
{
    struct watch *watch = data;
    struct sample *sample = &taken->sample;
    if (taken->kind == SAMPLE_OF_BREAKPOINT) {
        sample->unwinder = watch->resolver->unwinder;
        watch->reader.hit(watch->state, sample);
    } else if ((sample->weight = pace_weigh_sample(&watch->pace))) {
        ledger_add_sample(&watch->ledger, (struct ledger_entry){resolve(watch, taken),
                                                                taken->worth * sample->weight,
                                                                taken->fork ? 0 : sample->tid});
    }
}

static void set_breakpoint(struct watch *watch)
{
    struct watch_status *status = &watch->status;
    struct sampler *sampler = &watch->sampler;
    if (!watch->reader.breakpoint || status->is_breakpoint_set || status->breakpoint_refusal)
        return;
    uint64_t address = watch->reader.breakpoint(watch->state);
    if (address)
        refuse_breakpoint(watch, breakpoint_set(&sampler->breakpoint, &sampler->deputy,
                                                &sampler->threads, address));
    status->is_breakpoint_set = address && !status->breakpoint_refusal;
}

/* A JIT changes its code's protection all the time, which is no reason to read the mappings. */
static void follow_mappings(struct watch *watch)
{
    if (watch->sampler.may_have_new_module)
        target_update_mappings(watch->target);
    for (size_t i = 0; i < watch->sampler.new_code.count; i++) {
        const struct mapping *mapping =
            target_mapping_at(watch->target, watch->sampler.new_code.items[i]);
        if (!mapping || !mapping->is_generated)
            target_doubt_mappings(watch->target);
    }
}

/* Returns whether the spool had room for all that the rings held. */
static bool drain_once(struct watch *watch)
{
    watch->drained_at = probe_now();
    pace_update(&watch->pace, watch->drained_at, clock_read(CLOCK_THREAD_CPUTIME_ID));
    bool has_all = sampler_collect(&watch->sampler);
    watch->status.lost_hits = watch->sampler.breakpoint.lost_hits;
    watch->status.are_hits_estimated = watch->sampler.breakpoint.was_ever_off;
    target_begin_drain(watch->target);
    follow_mappings(watch);
    if (watch->reader.poll)
        watch->reader.poll(watch->state);
    sampler_drain(&watch->sampler, on_sample, watch);
    view_fork(watch, 0);
    if (watch->waiting)
        waiting_show_stalls(watch->waiting);
    set_breakpoint(watch);
    if (watch->reader.wants_capture && watch->reader.wants_capture(watch->state))
        timers_wake_at_once(&watch->sampler.timers);
    return has_all;
}

static void drain_all(struct watch *watch)
{
    enum { MOST_TURNS = 4 }; /* A target may make samples faster than they can be resolved. */
    for (int turn = 1; !drain_once(watch) && turn < MOST_TURNS;)
        turn++;
}

/* ---- Settling ------------------------------------------------------------------------------- */

static void count_time(void *ledger, const char *pool, uint64_t time)
{
    ledger_add_time(ledger, pool, time);
}

static const char *pool_of(void *data, pid_t tid)
{
    struct threads *threads = data;
    if (!tid)
        return forked_processes;
    return address_map_find(&threads->by_tid, (uint64_t)tid) ? threads_pool(threads, tid)
                                                             : ended_threads;
}

static void settle(struct watch *watch, bool is_last)
{
    struct sampler *sampler = &watch->sampler;
    struct threads *threads = &sampler->threads;
    struct ledger *ledger = &watch->ledger;
    uint64_t *usage = watch->usage;
    /* Once the process has been reaped, only the samples tell of its last moments. */
    if (!update_usage(watch))
        for (size_t i = 0; i < ledger->entries.count; i++)
            usage[USAGE_USER_TIME] +=
                ledger->entries.items[i].tid ? ledger->entries.items[i].worth : 0;
    if (watch->waiting)
        waiting_forget_ended(watch->waiting);
    bool is_scanned = threads_scan(threads, process_time(watch), is_last, count_time, ledger);
    usage[USAGE_VOLUNTARY] = threads->voluntary_switches;
    usage[USAGE_INVOLUNTARY] = threads->involuntary_switches;
    if (!is_scanned || !watch->status.is_sampling)
        return;
    uint64_t system = usage[USAGE_SYSTEM_TIME] - watch->settled_system_time;
    watch->settled_system_time = usage[USAGE_SYSTEM_TIME];
    ledger_add_time(ledger, forked_processes, sampler->forks.time);
    sampler->forks.time = 0;
    ledger->is_paced = timers_are_paced(&sampler->timers);
    ledger_settle(ledger, sampler->timers.event.samples_kernel ? 0 : system, is_last, pool_of,
                  threads);
}

static bool has_recent_fork(const struct watch *watch)
{
    uint64_t sampled_at = watch->sampler.forks.sampled_at;
    return sampled_at && probe_now() - sampled_at < SECOND / 4;
}

static bool is_drain_due(const struct watch *watch, uint64_t now)
{
    return now + watch->drain_every / 3 >= watch->drain_at;
}

bool watch_may_have_ended(const struct watch *watch)
{
    uint64_t now = probe_now();
    return is_drain_due(watch, now) &&
           (now < watch->ran_at + 5 * SECOND || !watch->sampler.threads.has_records);
}

static bool is_quiet(const struct watch *watch)
{
    return watch->ran_at < watch->drained_at &&
           watch->drained_at > watch->opened_at + TIME_TO_SETTLE &&
           !watch->sampler.spool.samples.count && probe_now() < watch->drained_at + 3 * SECOND / 2;
}

/* The process's clock is slow to read if it has many threads, so records tell where they can. */
static void notice_activity(struct watch *watch, uint64_t now)
{
    struct sampler *sampler = &watch->sampler;
    if (sampler_has_news(sampler) && !sampler_collect(sampler))
        watch->drain_at = 0;
    watch->ran_at = larger(watch->ran_at, sampler->threads.program_ran_at);
    if (sampler->threads.has_records)
        return;
    uint64_t time = process_cpu_time(target_pid(watch->target));
    watch->ran_at = time != watch->last_cpu_time ? now : watch->ran_at;
    watch->last_cpu_time = time;
}

bool watch_collect(struct watch *watch)
{
    bool was_asleep = probe_now() > watch->ran_at + SECOND / 2;
    sampler_silence_alarm(&watch->sampler);
    if (!sampler_collect(&watch->sampler) || has_recent_fork(watch) || was_asleep)
        watch->drain_at = 0;
    if (was_asleep && watch->waiting)
        watch->waiting->look_at = 0;
    return watch->drain_at == 0;
}

/* Samples that wait when the target ends can no longer be resolved. So a young process, which may
 * well be a short one, is drained more often. */
static uint64_t time_between_drains(const struct watch *watch, uint64_t now, bool has_run)
{
    const struct vm_reader *reader = &watch->reader;
    if (has_recent_fork(watch))
        return FORK_POLL_MS * MILLISECOND;
    if (now > watch->ran_at + SECOND / 2 && now > watch->opened_at + TIME_TO_SETTLE)
        return 2 * slow_poll_ms(watch) * MILLISECOND;
    bool is_calm = !has_run || (reader->is_calm && reader->is_calm(watch->state));
    return smaller((is_calm ? slow_poll_ms(watch) : reader->poll_ms) * MILLISECOND,
                   larger((now - watch->started) / 50, YOUNG_POLL_MS * MILLISECOND));
}

static void drain_unless_quiet(struct watch *watch, uint64_t now)
{
    bool has_run = watch->ran_at >= watch->drained_at;
    if (!is_quiet(watch))
        drain_all(watch);
    /* Samples must not pile up while a viewer asks for nothing. */
    if (now > watch->usage_time + 2 * SECOND)
        settle(watch, false);
    watch->drain_every = time_between_drains(watch, now, has_run);
    watch->drain_at = now + watch->drain_every;
}

/* A wake-up costs more than a little unpunctuality, so a drain comes with a look where it can. */
unsigned watch_drain(struct watch *watch)
{
    struct waiting *waiting = watch->waiting;
    uint64_t now = probe_now();
    bool is_look_due = waiting && now + MILLISECOND >= waiting->look_at;
    notice_activity(watch, now);
    if (is_drain_due(watch, now) || (is_look_due && waiting->waiters.wants_samples))
        drain_unless_quiet(watch, now);
    if (is_look_due)
        waiting_look(waiting, watch->ran_at);
    uint64_t next = waiting && waiting->look_at < watch->drain_at + watch->drain_every / 3
                        ? waiting->look_at
                        : watch->drain_at;
    now = probe_now();
    return (unsigned)((next - smaller(next, now) + MILLISECOND - 1) / MILLISECOND);
}

void watch_refresh(struct watch *watch, bool is_last)
{
    const struct threads *threads = &watch->sampler.threads;
    drain_all(watch);
    settle(watch, is_last);
    jittop_complete(builtin_shapes[TABLE_THREADS].name,
                    threads->process_time == process_time(watch) ? 0 : threads->scanned_at);
    if (watch->waiting)
        waiting_refresh(watch->waiting);
    bool had_note = *watch->note;
    write_cpu_note(watch, watch->note);
    if (had_note && !*watch->note)
        jittop_note(builtin_shapes[TABLE_CPU].name, NULL);
    if (watch->reader.refresh)
        watch->reader.refresh(watch->state);
    if (*watch->note)
        jittop_note(builtin_shapes[TABLE_CPU].name, watch->note);
}
