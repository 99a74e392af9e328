/* The probe's reader for HotSpot. objects/ reads the JVM's structures, and tables/ shows them. */
#include "agent/adapters/common/declare.h"
#include "agent/probe/target/files.h"
#include "agent/probe/target/namespace.h"
#include "evidence.h"
#include "listing.h"
#include "objects/bytecode.h"
#include "objects/pauses.h"
#include "tables/code.h"
#include "tables/compiled_methods.h"
#include "tables/declarations.h"
#include "tables/trap_records.h"
#include "waits.h"
#include "x86_64.h"

#include <stdio.h>
#include <stdlib.h>

struct hotspot {
    const struct watch_status *status;
    char title[64], thread_name[NAME_SIZE];
    bool is_started, has_sought_log;

    struct code_index index;
    struct pauses pauses;
    struct trail trail; /* of the last walk */
    struct jvm_causes causes;
    struct allocators allocators;

    struct code_table code;
    struct compiled_methods compiled_methods;
    struct counter_table counters;
    struct limits limits;
    struct trap_table traps;
    struct trap_records records;
};

/* The kernel cuts a thread's name at 15 bytes. */
static const struct state_pattern thread_states[] = {
    {"C[12] CompilerThre*", CPU_COMPILER},
    {"JVMCI*", CPU_COMPILER},
    {"Sweeper thread", CPU_COMPILER},
    {"GC Thread#*", CPU_GC},
    {"ParGC Thread#*", CPU_GC},
    {"G1 Conc#*", CPU_GC},
    {"G1 Refine*", CPU_GC},
    {"G1 Main Marker", CPU_GC},
    {"G1 Service", CPU_GC},
    {"[XZ]Worker*#*", CPU_GC},
    {"[XZ]Driver*", CPU_GC},
    {"[XZ]Director", CPU_GC},
    {"[XZ]Stat", CPU_GC},
    {"[XZ]Uncommitter*", CPU_GC},
    {"[XZ]Unmapper", CPU_GC},
    {"Shenandoah *", CPU_GC},
    {NULL, CPU_RUNTIME},
};

/* JDK 8 names no thread for the kernel, so the collector's are known by what they run. */
static const struct state_pattern symbol_states[] = {
    {"GCTaskThread::run", CPU_GC},       {"GangWorker::loop", CPU_GC},
    {"Concurrent*Thread::run*", CPU_GC}, {"VM_*Collect*::doit", CPU_GC},
    {"VM_ParallelGC*::doit", CPU_GC},    {NULL, CPU_RUNTIME},
};

static struct module *find_library(struct target *target)
{
    struct module *library = target_module_named(target, "libjvm.so*");
    return module_export(library, "gHotSpotVMStructs") ? library : NULL;
}

static bool recognise(struct target *target)
{
    return find_library(target) != NULL;
}

static void start(struct hotspot *hotspot)
{
    struct code_index *index = &hotspot->index;
    hotspot->is_started = true;
    hotspot->index.threads.jvm = &index->jvm;
    hotspot_jvm_look(&index->jvm);
    hotspot_instances_open(&index->jvm);
    hotspot_methods_open(&index->methods, &index->jvm);
    hotspot_stubs_open(&index->stubs, &index->jvm);
    hotspot_bytecode_open(&index->stubs);
    hotspot_steps_open(index);
    hotspot_code_open(&hotspot->code, index);
    hotspot_compiled_methods_open(&hotspot->compiled_methods, index);
    hotspot_counters_open(&hotspot->counters, &index->jvm);
    hotspot_limits_open(&hotspot->limits, index);
    hotspot_traps_open(&hotspot->traps, index);
    hotspot_records_open(&hotspot->records, &hotspot->traps);
    hotspot->causes = (struct jvm_causes){.index = index,
                                          .limits = &hotspot->limits,
                                          .counters = &hotspot->counters,
                                          .traps = &hotspot->traps};
    hotspot_causes_open(&hotspot->causes, hotspot->status->is_sampling);

    char gaps[512];
    if (hotspot_layout_gaps(&index->jvm.at, gaps, sizeof gaps))
        jittop_note(NULL, gaps);
}

static void *open_reader(struct target *target, const struct watch_status *status)
{
    struct hotspot *hotspot = xcalloc(1, sizeof *hotspot);
    struct jvm *jvm = &hotspot->index.jvm;
    hotspot->status = status;
    hotspot_jvm_open(jvm, target, find_library(target));
    snprintf(hotspot->title, sizeof hotspot->title, "HotSpot%s%s", jvm->at.version[0] ? " " : "",
             jvm->at.version);
    hotspot_declare_tables();
    return hotspot;
}

static void close_reader(void *state)
{
    struct hotspot *hotspot = state;
    hotspot_causes_close(&hotspot->causes);
    hotspot_threads_close(&hotspot->index.threads);
    hotspot_compiled_methods_close(&hotspot->compiled_methods);
    hotspot_code_close(&hotspot->code);
    hotspot_cache_close(&hotspot->index.cache);
    hotspot_stubs_close(&hotspot->index.stubs);
    hotspot_jvm_close(&hotspot->index.jvm);
    free(hotspot);
}

static const char *title(void *state)
{
    return ((struct hotspot *)state)->title;
}

static bool is_readable(const struct hotspot *hotspot)
{
    return hotspot->is_started && !hotspot->index.jvm.is_gone;
}

static void look(struct hotspot *hotspot)
{
    hotspot_jvm_look(&hotspot->index.jvm);
    if (is_readable(hotspot))
        hotspot_cache_notice_freeing(&hotspot->index.cache);
}

static void follow_log(struct hotspot *hotspot)
{
    if (hotspot->has_sought_log) {
        hotspot_records_read_log(&hotspot->records);
        return;
    }
    hotspot->has_sought_log = true;
    uint32_t length = hotspot_records_open_log(&hotspot->records);
    if (length && !hotspot->status->is_sampling)
        hotspot_find_storms_in_log(length);
}

static void poll_jvm(void *state)
{
    struct hotspot *hotspot = state;
    if (hotspot->is_started)
        look(hotspot);
    else if (hotspot->index.jvm.library && hotspot_jvm_start(&hotspot->index.jvm))
        start(hotspot);
    if (!is_readable(hotspot))
        return;
    hotspot_cache_update(&hotspot->index.cache, false);
    hotspot_limits_poll(&hotspot->limits);
    if (hotspot->status->breakpoint_refusal)
        follow_log(hotspot);
    hotspot->traps.has_source = hotspot->records.log || !hotspot->status->breakpoint_refusal;
}

static void refresh(void *state)
{
    struct hotspot *hotspot = state;
    if (!is_readable(hotspot))
        return;
    hotspot_code_refresh(&hotspot->code);
    hotspot_compiled_methods_refresh(&hotspot->compiled_methods);
    hotspot_counters_refresh(&hotspot->counters);
    hotspot_records_refresh(&hotspot->records, hotspot->status);
}

/* ---- Samples ------------------------------------------------------------------------------- */

/* A sample that was taken during the drain may be in code that is newer than the last look. A
 * waiting thread stands in code that was there before. */
static void catch_up(struct hotspot *hotspot, const struct sample *sample)
{
    if (sample->time > hotspot->index.jvm.now && !sample->is_waiting)
        look(hotspot);
}

static const char *name_of(struct hotspot *hotspot, const struct java_thread *thread)
{
    return thread && hotspot_thread_name(&hotspot->index.jvm, thread, hotspot->thread_name,
                                         sizeof hotspot->thread_name)
               ? hotspot->thread_name
               : NULL;
}

/* A thread without Java frames may be a compiler's, whose symbol is the method that it is on. The
 * VM's own thread does all of a serial collection, and also work that is none. */
static void name_vm_work(struct hotspot *hotspot, const struct sample *sample, struct stack *stack)
{
    const struct jvm *jvm = &hotspot->index.jvm;
    if (strcmp(sample->thread, "VM Thread") == 0 && sample->time <= jvm->collected_at)
        stack->state = CPU_GC;
    struct java_thread *thread =
        stack->state == CPU_GC
            ? NULL
            : hotspot_thread_with_stack(&hotspot->index.threads, sample->registers[SP]);
    if (thread && stack->state == CPU_RUNTIME)
        stack->state = state_of_name(thread_states, name_of(hotspot, thread));
    if (stack->state != CPU_GC && stack->state != CPU_COMPILER)
        return;
    uint64_t task = thread ? hotspot_thread_task(jvm, thread, sample->time) : 0;
    const struct method *method = hotspot_method(&hotspot->index.methods, task);
    stack->symbol = method ? method->function->name : NULL;
    stack->is_whole = true;
}

static void walk(void *state, const struct sample *sample, struct stack *stack)
{
    struct hotspot *hotspot = state;
    hotspot->trail = (struct trail){0};
    bool has_java = stack->state == CPU_UNKNOWN && stack_unwind_to_vm(stack, sample, NULL, NULL);
    if (!is_readable(hotspot)) {
        stack->is_whole &= !has_java;
        return;
    }
    catch_up(hotspot, sample);
    if (has_java) {
        hotspot->trail = hotspot_walk(&hotspot->index, sample, stack);
    } else if (!sample->is_waiting) {
        name_vm_work(hotspot, sample, stack);
    } else if (!stack->is_whole) {
        const struct java_thread *thread =
            hotspot_thread_with_stack(&hotspot->index.threads, sample->registers[SP]);
        if (thread)
            hotspot->trail = hotspot_walk_saved(&hotspot->index, sample, thread, stack);
    }
}

static bool wants_capture(void *state)
{
    return ((struct hotspot *)state)->index.chunks.barrier != 0;
}

static void capture(const void *state, const struct sample *sample, struct capture *copy)
{
    hotspot_chunks_capture(&((const struct hotspot *)state)->index.chunks, sample, copy);
}

/* These threads are not Java's, so their only name is the one that the kernel has cut. */
static const char *name_in_full(const struct target *target, pid_t tid)
{
    static const char *const names[] = {"VM Periodic Task Thread", "Shenandoah Control Thread",
                                        "Shenandoah GC Threads"};
    char path[32], name[32];
    snprintf(path, sizeof path, "task/%d/comm", tid);
    proc_read(target_folder(target), path, name, sizeof name);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strncmp(name, names[i], 15) == 0)
            return names[i];
    return NULL;
}

static const char *thread_name(void *state, pid_t tid)
{
    struct hotspot *hotspot = state;
    if (!is_readable(hotspot))
        return NULL;
    pid_t id = target_inner_tid(hotspot->index.jvm.target, tid);
    const struct java_thread *thread = hotspot_thread_with_id(&hotspot->index.threads, id);
    return thread ? name_of(hotspot, thread) : name_in_full(hotspot->index.jvm.target, tid);
}

static const struct cause *classify(void *state, const struct sample *sample,
                                    const struct stack *stack)
{
    struct hotspot *hotspot = state;
    (void)sample;
    if (!is_readable(hotspot))
        return NULL;
    hotspot_count_allocation(&hotspot->allocators, &hotspot->index, stack, &hotspot->trail);
    return hotspot_classify(&hotspot->causes, stack, &hotspot->trail);
}

static void explain(void *state, const struct sample *sample, const struct stack *stack,
                    const struct cause *cause, struct evidence *evidence)
{
    struct hotspot *hotspot = state;
    hotspot_explain(&(struct explanation){&hotspot->causes, &hotspot->allocators, sample, stack,
                                          &hotspot->trail, evidence},
                    cause);
}

static void explain_wait(void *state, const struct sample *sample, const struct stack *stack,
                         struct wait *wait)
{
    struct hotspot *hotspot = state;
    if (is_readable(hotspot))
        hotspot_explain_wait(&hotspot->index.threads, sample, stack, wait);
}

static struct pause last_pause(void *state)
{
    struct hotspot *hotspot = state;
    return is_readable(hotspot) ? hotspot_last_pause(&hotspot->pauses, &hotspot->index.jvm)
                                : (struct pause){0};
}

static bool list_code(void *state, const struct stack *stack, struct listing *listing)
{
    struct hotspot *hotspot = state;
    return is_readable(hotspot) &&
           hotspot_list_code(&hotspot->index, &hotspot->limits, stack->code_address, listing);
}

static const char *name_code(void *state, uint64_t address)
{
    return hotspot_name_code(&((struct hotspot *)state)->index, address);
}

static uint64_t breakpoint(void *state)
{
    return ((struct hotspot *)state)->index.cache.trap_entry;
}

static void hit(void *state, const struct sample *sample)
{
    struct hotspot *hotspot = state;
    catch_up(hotspot, sample);
    hotspot_traps_count(&hotspot->traps,
                        (struct trap){.return_address = sample_u64(sample, sample->registers[SP]),
                                      .request = (int32_t)sample->registers[TRAP_REQUEST],
                                      .time = sample->time,
                                      .count = sample->weight});
}

const struct vm_reader hotspot_reader = {
    .name = "HotSpot",
    .jit_options =
        "-XX:[+-]*|-XX:Tier*|-XX:Compil[a-z]*Mode=*|-XX:CompileThreshold*|-XX:*Inline*=*|"
        "-XX:*CodeCacheSize=*|-XX:*CodeHeapSize=*|-Xint|-Xcomp|-Xbatch|-Xm[nsx][0-9]*|-jar",
    .stack_size = 63 * 1024,
    .thread_states = thread_states,
    .symbol_states = symbol_states,
    .walks_every_thread = true,
    .recognise = recognise,
    .open = open_reader,
    .close = close_reader,
    .title = title,
    .poll = poll_jvm,
    .refresh = refresh,
    .wants_capture = wants_capture,
    .capture = capture,
    .walk = walk,
    .thread_name = thread_name,
    .classify = classify,
    .explain = explain,
    .wait_patterns = hotspot_wait_patterns,
    .explain_wait = explain_wait,
    .last_pause = last_pause,
    .list_code = list_code,
    .name_code = name_code,
    .breakpoint = breakpoint,
    .hit = hit,
    .hit_stack_size = 8,
    .hit_registers = 1 << TRAP_REQUEST,
};
