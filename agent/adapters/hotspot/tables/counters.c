#include "counters.h"

#include "agent/adapters/common/clock.h"
#include "agent/adapters/common/declare.h"

static const struct counter {
    const char *name, *source;
} counters[] = {
    {"compilations", "sun.ci.totalCompiles"},
    {"osr_compilations", "sun.ci.osrCompiles"},
    {"bailouts", "sun.ci.totalBailouts"},
    {"outdated_compilations", "sun.ci.totalInvalidates"},
    {"classes_loaded", "java.cls.loadedClasses"},
    {"classes_unloaded", "java.cls.unloadedClasses"},
};

static const struct counter queues[] = {
    {"c1_queue", "_ZN13CompileBroker17_c1_compile_queueE"},
    {"c2_queue", "_ZN13CompileBroker17_c2_compile_queueE"},
};

void hotspot_counters_open(struct counter_table *table, const struct jvm *jvm)
{
    table->jvm = jvm;
    for (size_t i = 0; i < LENGTH(queues); i++)
        table->queues[i] = module_symbol(jvm->library, queues[i].source);
    if (hotspot_flag_is(jvm, "UsePerfData", false))
        jittop_note("counters", "With -XX:-UsePerfData the JVM counts no compilations and no "
                                "compile time. -XX:+PerfDisableSharedMem would keep them.");
    else if (!table->queues[0])
        jittop_note("counters", "The compilers' queues are not shown: libjvm.so is stripped.");
}

static void show_queue(struct target *target, const char *name, uint64_t pointer)
{
    struct queue_fields queue;
    char title[64];
    if (target_read(target, target_u64(target, pointer), &queue, sizeof queue) &&
        target_string(target, queue.name, title, sizeof title) && strstr(title, "compile queue"))
        jittop_set(jittop_gauge(name), queue.size);
}

static bool read_counter(const struct jvm *jvm, const char *source, int64_t *value)
{
    return target_read(jvm->target, hotspot_counter(jvm, source), value, sizeof *value);
}

void hotspot_counters_refresh(const struct counter_table *table)
{
    const struct jvm *jvm = table->jvm;
    int64_t value, ticks_a_second;
    for (size_t i = 0; i < LENGTH(counters); i++)
        if (read_counter(jvm, counters[i].source, &value))
            jittop_set(jittop_counter(counters[i].name), value);
    for (size_t i = 0; i < LENGTH(queues); i++)
        show_queue(jvm->target, queues[i].name, table->queues[i]);
    if (read_counter(jvm, "java.ci.totalTime", &value) &&
        read_counter(jvm, "sun.os.hrt.frequency", &ticks_a_second) &&
        ticks_a_second == NANOSECONDS_PER_SECOND)
        jittop_set(jittop_timer("compile", NULL), value);
}
