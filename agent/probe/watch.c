#include "agent/probe/watch.h"

#include "agent/probe/generic/generic.h"
#include "agent/probe/target/usage.h"

#include <stdio.h>

enum { DEFAULT_STACK_SIZE = 8192, DEFAULT_HIT_STACK_SIZE = 64, DEFAULT_POLL_MS = 100 };

static uint64_t process_time(const struct watch *watch)
{
    return watch->usage[USAGE_USER_TIME] + watch->usage[USAGE_SYSTEM_TIME];
}

static bool update_usage(struct watch *watch)
{
    watch->usage_time = clock_now();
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

static void say_what_is_missing(struct watch *watch, struct events_failure failure)
{
    char why[REFUSAL_SIZE], *note = watch->note;
    pid_t pid = target_pid(watch->target);
    size_t left_out = watch->sampler.events[SAMPLE_OF_CLOCK].threads_left_out;
    int length = 0, memory_error = target_memory_error(watch->target);
    if (failure.step) {
        explain_events_failure(failure, pid, why);
        length = snprintf(note, TEXT_LIMIT, "CPU time cannot be sampled: %s.", why);
    } else if (!watch->status.is_sampling) {
        length = snprintf(note, TEXT_LIMIT, "CPU time is not sampled, because of --cpu 0.");
    } else if (left_out) {
        length = snprintf(note, TEXT_LIMIT,
                          "The time of the %zu least busy threads is unknown: each thread takes a "
                          "descriptor for each CPU, and there are too few.",
                          left_out);
    }
    if (memory_error) {
        explain_unreadable_memory(memory_error, pid, why);
        snprintf(note + length, TEXT_LIMIT - (size_t)length,
                 "%sThe VM's memory cannot be read, so its functions have no names and its "
                 "interpreter counts as runtime: %s.",
                 length ? " " : "", why);
    }
}

static void refuse_breakpoint(struct watch *watch, struct events_failure failure)
{
    explain_events_failure(failure, target_pid(watch->target), watch->breakpoint_refusal);
    watch->status.breakpoint_refusal = watch->breakpoint_refusal;
}

void watch_open(struct watch *watch, struct target *target, const struct vm_reader *reader,
                unsigned hz)
{
    *watch = (struct watch){.target = target,
                            .reader = usable_reader(target, reader),
                            .sampler.threads = &watch->threads,
                            .cpu = {.period = hz ? SECOND / hz : 0},
                            .pace = pace_for(hz)};
    threads_open(&watch->threads, target_folder(target));
    update_usage(watch);
    threads_scan(&watch->threads, process_time(watch));

    struct events_failure failure = {0};
    if (hz)
        failure = sampler_start_clock(&watch->sampler, watch->cpu.period, watch->reader.stack_size,
                                      slow_poll_ms(watch) * MILLISECOND);
    watch->status.is_sampling = hz && !failure.step;
    say_what_is_missing(watch, failure);
    update_usage(watch);
    if (!watch->reader.breakpoint)
        return;
    failure = sampler_reserve_breakpoint(&watch->sampler, watch->reader.hit_stack_size,
                                         watch->reader.hit_registers);
    if (failure.step)
        refuse_breakpoint(watch, failure);
}

void watch_start(struct watch *watch)
{
    watch->resolver = resolver_open(watch->target, &watch->reader, &watch->status);
    watch->state = watch->resolver->state;
    watch->cpu.profile = &watch->resolver->profile;
    if (watch->status.is_sampling)
        jittop_complete(builtin_shapes[TABLE_CPU].name, 0);
}

void watch_close(struct watch *watch)
{
    resolver_close(watch->resolver);
    cpu_table_close(&watch->cpu);
    sampler_close(&watch->sampler);
    threads_close(&watch->threads);
    target_close(watch->target);
}

static void on_sample(void *data, enum sample_kind kind, struct sample *sample)
{
    struct watch *watch = data;
    sample->thread = threads_name(&watch->threads, sample->tid);
    sample->target_time = sample->time;
    sample->unwinder = watch->resolver->unwinder;
    if (kind == SAMPLE_OF_BREAKPOINT) {
        watch->reader.hit(watch->state, sample);
        return;
    }
    threads_add_sample(&watch->threads, sample->tid, watch->cpu.period);
    sample->weight = pace_weigh_sample(&watch->pace);
    if (sample->weight)
        cpu_table_add_samples(
            &watch->cpu, resolver_resolve(watch->resolver, sample, sample->thread), sample->weight);
}

static void set_breakpoint(struct watch *watch)
{
    struct watch_status *status = &watch->status;
    if (!watch->reader.breakpoint || status->is_breakpoint_set || status->breakpoint_refusal)
        return;
    uint64_t address = watch->reader.breakpoint(watch->state);
    int error = address ? sampler_set_breakpoint(&watch->sampler, address) : 0;
    if (error)
        refuse_breakpoint(watch, (struct events_failure){EVENTS_NOT_ON_TARGET, error});
    status->is_breakpoint_set = address && !error;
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
    pace_update(&watch->pace, clock_now(), clock_read(CLOCK_THREAD_CPUTIME_ID));
    bool has_all = sampler_collect(&watch->sampler);
    watch->status.lost_hits = watch->sampler.lost_hits;
    target_begin_drain(watch->target);
    follow_mappings(watch);
    unwinder_begin_drain(watch->resolver->unwinder);
    if (watch->reader.poll)
        watch->reader.poll(watch->state);
    sampler_drain(&watch->sampler, on_sample, watch);
    set_breakpoint(watch);
    return has_all;
}

static void settle(struct watch *watch, bool is_last)
{
    uint64_t *usage = watch->usage;
    uint64_t user = usage[USAGE_USER_TIME], system = usage[USAGE_SYSTEM_TIME];
    /* Once the process has been reaped, only the samples tell of its last moments. */
    if (!update_usage(watch))
        usage[USAGE_USER_TIME] += watch->cpu.waiting.count * watch->cpu.period;
    if (watch->status.is_sampling)
        cpu_table_settle(&watch->cpu, usage[USAGE_USER_TIME] - user,
                         usage[USAGE_SYSTEM_TIME] - system, is_last);
    if (is_last || threads_want_scan(&watch->threads, process_time(watch)))
        threads_scan(&watch->threads, process_time(watch));
    usage[USAGE_VOLUNTARY] = watch->threads.voluntary_switches;
    usage[USAGE_INVOLUNTARY] = watch->threads.involuntary_switches;
}

static void drain_all(struct watch *watch)
{
    enum { MOST_TURNS = 4 }; /* A target may make samples faster than they can be resolved. */
    for (int turn = 1; !drain_once(watch) && turn < MOST_TURNS;)
        turn++;
}

static bool is_worth_hurrying(struct watch *watch)
{
    const struct vm_reader *reader = &watch->reader;
    if (reader->poll_ms >= DEFAULT_POLL_MS || (reader->is_calm && reader->is_calm(watch->state)))
        return false;
    uint64_t before = watch->time_at_drain;
    watch->time_at_drain = process_cpu_time(target_pid(watch->target));
    return watch->time_at_drain != before;
}

unsigned watch_drain(struct watch *watch)
{
    drain_all(watch);
    /* Samples must not pile up while a viewer asks for nothing. */
    if (clock_now() - watch->usage_time > 2 * SECOND)
        settle(watch, false);
    return is_worth_hurrying(watch) ? watch->reader.poll_ms : slow_poll_ms(watch);
}

void watch_refresh(struct watch *watch, bool is_last)
{
    drain_all(watch);
    settle(watch, is_last);
    bool are_threads_fresh = watch->threads.process_time == process_time(watch);
    jittop_complete(builtin_shapes[TABLE_THREADS].name,
                    are_threads_fresh ? 0 : watch->threads.scan_time);
    if (watch->reader.refresh)
        watch->reader.refresh(watch->state);
    if (!*watch->note && cpu_table_lacks_samples(&watch->cpu))
        snprintf(watch->note, sizeof watch->note,
                 "Some CPU time has no samples, and is unknown. Either threads end before they "
                 "have run for %.2g ms, which a higher --cpu helps, or the probe fell behind.",
                 (double)watch->cpu.period / MILLISECOND);
    if (*watch->note)
        jittop_note(builtin_shapes[TABLE_CPU].name, watch->note);
}
