#include "counters.h"

#include "agent/adapters/common/clock.h"
#include "agent/adapters/common/declare.h"
#include "agent/adapters/hotspot/objects/statics.h"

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

static const struct {
    const char *name;
    struct named_object object;
} queues[] = {
    {"c1_queue", {"_ZN13CompileBroker17_c1_compile_queueE", "C1 [cC]ompile*ueue", 8}},
    {"c2_queue", {"_ZN13CompileBroker17_c2_compile_queueE", "C2 [cC]ompile*ueue", 8}},
};

void hotspot_counters_open(struct counter_table *table, const struct jvm *jvm)
{
    *table = (struct counter_table){.jvm = jvm};
    if (hotspot_flag_is(jvm, "UsePerfData", false))
        jittop_note("counters", "With -XX:-UsePerfData the JVM counts no compilations and no "
                                "compile time. -XX:+PerfDisableSharedMem would keep them.");
}

static uint32_t length_of(const struct counter_table *table, size_t queue)
{
    uint64_t size = offsetof(struct queue_fields, size) + (table->jvm->at.major == 8 ? 8 : 0);
    return table->queues[queue] ? target_u32(table->jvm->target, table->queues[queue] + size) : 0;
}

bool hotspot_queues_are_empty(const struct counter_table *table)
{
    return (table->queues[0] || table->queues[1]) && !length_of(table, 0) && !length_of(table, 1);
}

/* The queues come a moment after the JVM's start, and never if it has no compilers. */
static void show_queues(struct counter_table *table)
{
    enum { MOST_SEARCHES = 8 };
    bool is_sought = !table->queues[0] && !table->queues[1] && table->searches < MOST_SEARCHES;
    table->searches += is_sought;
    for (size_t i = 0; i < COUNT_OF(queues); i++) {
        if (is_sought)
            table->queues[i] = hotspot_find_object(table->jvm, &queues[i].object);
        if (table->queues[i])
            jittop_set(jittop_gauge(queues[i].name), length_of(table, i));
    }
}

static bool read_counter(const struct jvm *jvm, const char *source, int64_t *value)
{
    return target_read(jvm->target, hotspot_counter(jvm, source), value, sizeof *value);
}

void hotspot_counters_refresh(struct counter_table *table)
{
    const struct jvm *jvm = table->jvm;
    int64_t value, ticks_a_second;
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        if (read_counter(jvm, counters[i].source, &value))
            jittop_set(jittop_counter(counters[i].name), value);
    show_queues(table);
    if (read_counter(jvm, "java.ci.totalTime", &value) &&
        read_counter(jvm, "sun.os.hrt.frequency", &ticks_a_second) &&
        ticks_a_second == NANOSECONDS_PER_SECOND)
        jittop_set(jittop_timer("compile", NULL), value);
}
