/* The probe's reader for HotSpot. vm/ reads the JVM's structures, and tables/ shows them. */
#include "explain.h"
#include "rules.h"
#include "tables/code.h"
#include "tables/counters.h"
#include "tables/listing.h"
#include "tables/obstacles.h"
#include "tables/trap_records.h"

#include <stdio.h>
#include <stdlib.h>

struct hotspot {
    const struct watch_status *status;
    char title[64];
    bool is_started, has_sought_log;

    struct code_index index;
    struct code_table code;
    struct listing listing;
    struct counter_table counters;
    struct obstacles obstacles;
    struct trap_table traps;
    struct trap_records records;
};

/* The kernel cuts a thread's name at 15 bytes. */
static const struct state_pattern thread_states[] = {
    {"C[12] CompilerThre", CPU_COMPILER},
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
    hotspot_jvm_look(&index->jvm);
    hotspot_methods_open(&index->methods, &index->jvm);
    hotspot_stubs_open(&index->stubs, &index->jvm);
    hotspot_code_open(&hotspot->code, index);
    hotspot_listing_open(&hotspot->listing, index);
    hotspot_counters_open(&hotspot->counters, &index->jvm);
    hotspot_obstacles_open(&hotspot->obstacles, index);
    hotspot_traps_open(&hotspot->traps, index);
    hotspot_records_open(&hotspot->records, &hotspot->traps);

    char gaps[512];
    if (hotspot_layout_gaps(&index->jvm.at, gaps, sizeof gaps))
        jittop_note(NULL, gaps);
}

static void *open_reader(struct target *target, const struct watch_status *status)
{
    struct hotspot *hotspot = allocate(1, sizeof *hotspot);
    struct jvm *jvm = &hotspot->index.jvm;
    hotspot->status = status;
    hotspot_jvm_open(jvm, target, find_library(target));
    snprintf(hotspot->title, sizeof hotspot->title, "HotSpot%s%s", jvm->at.version[0] ? " " : "",
             jvm->at.version);
    hotspot_explain();
    hotspot_add_rules();
    return hotspot;
}

static void close_reader(void *state)
{
    struct hotspot *hotspot = state;
    hotspot_traps_close(&hotspot->traps);
    hotspot_listing_close(&hotspot->listing);
    hotspot_code_close(&hotspot->code);
    hotspot_cache_close(&hotspot->index.cache);
    hotspot_stubs_close(&hotspot->index.stubs);
    hotspot_methods_close(&hotspot->index.methods);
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

static void follow_log(struct hotspot *hotspot)
{
    if (hotspot->has_sought_log) {
        hotspot_records_read_log(&hotspot->records);
        return;
    }
    hotspot->has_sought_log = true;
    uint32_t length = hotspot_records_open_log(&hotspot->records);
    if (length)
        hotspot_add_rules_for_log(length);
}

static void poll_jvm(void *state)
{
    struct hotspot *hotspot = state;
    if (!hotspot->is_started) {
        if (hotspot->index.jvm.library && hotspot_jvm_start(&hotspot->index.jvm))
            start(hotspot);
    } else {
        hotspot_jvm_look(&hotspot->index.jvm);
    }
    if (!is_readable(hotspot))
        return;
    hotspot_methods_trim(&hotspot->index.methods);
    hotspot_cache_update(&hotspot->index.cache, false);
    if (hotspot->status->breakpoint_refusal)
        follow_log(hotspot);
}

static void refresh(void *state)
{
    struct hotspot *hotspot = state;
    if (!is_readable(hotspot))
        return;
    hotspot_code_refresh(&hotspot->code);
    hotspot_listing_refresh(&hotspot->listing);
    hotspot_counters_refresh(&hotspot->counters, hotspot->code.seen.count > 0);
    hotspot_obstacles_refresh(&hotspot->obstacles);
    hotspot_records_refresh(&hotspot->records, hotspot->status);
}

/* A sample that was taken during the drain may be in code that is newer than the last look. */
static void catch_up(struct hotspot *hotspot, const struct sample *sample)
{
    if (sample->time > hotspot->index.jvm.now)
        hotspot_jvm_look(&hotspot->index.jvm);
}

/* The VM's own thread does all of a serial collection, and also work that is none. */
static bool is_collecting(const struct jvm *jvm, const struct sample *sample)
{
    return sample->time <= jvm->collected_at && strcmp(sample->thread, "VM Thread") == 0;
}

static void resolve(void *state, const struct sample *sample, struct cpu_labels *labels)
{
    struct hotspot *hotspot = state;
    struct native_stack stack;
    bool has_java = unwind_to_vm(sample, NULL, NULL, &stack);
    if (stack.count) {
        labels->state = is_collecting(&hotspot->index.jvm, sample) ? CPU_GC : CPU_RUNTIME;
        labels->symbol = labels->state == CPU_GC ? NULL : stack.symbol;
    }
    if (!has_java || !is_readable(hotspot))
        return;

    catch_up(hotspot, sample);
    stack.frame.is_caller |= stack.count > 0; /* as under a handler of the JVM's own signals */
    struct activity activity = hotspot_activity(&hotspot->index, sample, &stack.frame);
    const struct method *method = activity.place.method;
    labels->state = activity.state;
    labels->tier = activity.place.tier;
    labels->opcode = activity.opcode;
    if (activity.symbol)
        labels->symbol = activity.symbol;
    if (method) {
        labels->function = method->function;
        labels->file = method->file;
        labels->line = hotspot_method_line(method, activity.place.bci);
    }
    if (activity.owner)
        hotspot_obstacles_examine(&hotspot->obstacles, activity.owner, activity.level);
}

static uint64_t breakpoint(void *state)
{
    return ((struct hotspot *)state)->index.cache.trap_entry;
}

/* The request is the first argument of a Java call. */
static void hit(void *state, const struct sample *sample)
{
    struct hotspot *hotspot = state;
    catch_up(hotspot, sample);
    hotspot_traps_count(&hotspot->traps,
                        (struct trap){.return_address = sample_u64(sample, sample->registers[RSP]),
                                      .request = (int32_t)sample->registers[RSI],
                                      .time = sample->time});
}

const struct vm_reader hotspot_reader = {
    .name = "HotSpot",
    .stack_size = 16384, /* One frame of the code that takes a trap has 10 KB. */
    .hit_stack_size = 8,
    .hit_registers = 1 << RSI,
    .thread_states = thread_states,
    .recognise = recognise,
    .open = open_reader,
    .close = close_reader,
    .title = title,
    .poll = poll_jvm,
    .refresh = refresh,
    .resolve = resolve,
    .breakpoint = breakpoint,
    .hit = hit,
};
