#include "jvm.h"

#include "agent/probe/kit/clock.h"

enum { MOST_FLAGS = 4096, MOST_COUNTERS = 4096, NAME_SIZE = 96 };

void hotspot_jvm_open(struct jvm *jvm, struct target *target, struct module *library)
{
    *jvm = (struct jvm){.target = target,
                        .store = target_store(target),
                        .library = library,
                        .flags = ADDRESS_MAP(uint64_t),
                        .counters = ADDRESS_MAP(uint64_t)};
    hotspot_layout_read(&jvm->at, target, library);
}

void hotspot_jvm_close(struct jvm *jvm)
{
    address_map_clear(&jvm->flags);
    address_map_clear(&jvm->counters);
}

static void remember(struct jvm *jvm, struct address_map *map, uint64_t name_address,
                     uint64_t address)
{
    char name[NAME_SIZE];
    if (target_string(jvm->target, name_address, name, sizeof name))
        *(uint64_t *)address_map_add(map, hash_text(0, name)) = address;
}

static uint64_t recall(const struct address_map *map, const char *name)
{
    const uint64_t *address = address_map_find(map, hash_text(0, name));
    return address ? *address : 0;
}

static void find_flags(struct jvm *jvm)
{
    const struct layout *at = &jvm->at;
    uint64_t flag = target_u64(jvm->target, at->flags),
             count = target_u64(jvm->target, at->flag_count);
    for (uint64_t i = 0; i < count && i < MOST_FLAGS; i++, flag += at->flag_size)
        remember(jvm, &jvm->flags, target_u64(jvm->target, flag + at->flag_name),
                 target_u64(jvm->target, flag + at->flag_address));
}

/* The JVM adds counters as it starts, and never removes one. */
static void find_counters(struct jvm *jvm)
{
    const struct layout *at = &jvm->at;
    uint64_t start = target_u64(jvm->target, at->counters);
    uint32_t count = target_u32(jvm->target, start + at->counters_count);
    if (!start || count <= jvm->counters_seen || count > MOST_COUNTERS)
        return;

    address_map_clear(&jvm->counters);
    uint64_t entry = start + target_u32(jvm->target, start + at->counters_first);
    for (jvm->counters_seen = 0; jvm->counters_seen < count; jvm->counters_seen++) {
        uint32_t value_offset = target_u32(jvm->target, entry + at->counter_value);
        if (!value_offset)
            return;
        remember(jvm, &jvm->counters, entry + target_u32(jvm->target, entry + at->counter_name),
                 entry + value_offset);
        entry += target_u32(jvm->target, entry + at->counter_size);
    }
}

/* The second Java thread starts after the flags are settled and the interpreter is generated. The
 * library may not have been relocated when the layout was first read, so it is read again. */
bool hotspot_jvm_start(struct jvm *jvm)
{
    if (jvm->at.thread_count != ABSENT && target_u32(jvm->target, jvm->at.thread_count) < 2)
        return false;
    hotspot_layout_read(&jvm->at, jvm->target, jvm->library);
    if (target_u32(jvm->target, jvm->at.thread_count) < 2)
        return false;
    if (jvm->at.has[PART_FLAGS])
        find_flags(jvm);
    jvm->records_every_line =
        jvm->at.major >= FIRST_WITH_EVERY_LINE && hotspot_flag_is(jvm, "DebugNonSafepoints", true);
    return true;
}

static void notice_unloading(struct jvm *jvm)
{
    uint64_t counter = hotspot_counter(jvm, "java.cls.unloadedClasses");
    uint64_t unloaded = target_u64(jvm->target, counter);
    if (jvm->unloading_counter && unloaded != jvm->unloaded_classes)
        jvm->unloaded_at = probe_now();
    jvm->unloaded_classes = unloaded;
    jvm->unloading_counter = counter;
}

bool hotspot_jvm_is_unloading(const struct jvm *jvm)
{
    uint64_t unloaded = jvm->unloaded_classes;
    target_read_fresh(jvm->target, jvm->unloading_counter, &unloaded, sizeof unloaded);
    return unloaded != jvm->unloaded_classes;
}

static void notice_collections(struct jvm *jvm)
{
    uint64_t collector = target_u64(jvm->target, jvm->at.collector);
    uint32_t collections = target_u32(jvm->target, collector + jvm->at.collections);
    bool is_collecting = target_u8(jvm->target, collector + jvm->at.is_collecting);
    if (collections != jvm->collections || is_collecting || jvm->was_collecting)
        jvm->collected_at = probe_now();
    jvm->collections = collections;
    jvm->was_collecting = is_collecting;
}

void hotspot_jvm_look(struct jvm *jvm)
{
    jvm->now = probe_now();
    target_forget(jvm->target);
    store_doubt(jvm->store);
    uint32_t threads;
    jvm->is_gone = !target_read(jvm->target, jvm->at.thread_count, &threads, sizeof threads);
    if (jvm->is_gone)
        return;
    if (jvm->at.has[PART_COUNTERS])
        find_counters(jvm);
    jvm->compilations = target_u64(jvm->target, hotspot_counter(jvm, "sun.ci.totalCompiles"));
    jvm->compiled_bytes = target_u64(jvm->target, hotspot_counter(jvm, "sun.ci.nmethodCodeSize"));
    jvm->can_redefine |=
        jvm->at.can_redefine == ABSENT || target_u8(jvm->target, jvm->at.can_redefine);
    notice_unloading(jvm);
    if (jvm->at.has[PART_COLLECTOR])
        notice_collections(jvm);
}

uint64_t hotspot_flag(const struct jvm *jvm, const char *name)
{
    return recall(&jvm->flags, name);
}

uint64_t hotspot_counter(const struct jvm *jvm, const char *name)
{
    return recall(&jvm->counters, name);
}

bool hotspot_flag_is(const struct jvm *jvm, const char *name, bool value)
{
    uint8_t byte;
    return target_read(jvm->target, hotspot_flag(jvm, name), &byte, 1) && byte == value;
}

uint32_t hotspot_flag_number(const struct jvm *jvm, const char *name)
{
    return target_u32(jvm->target, hotspot_flag(jvm, name));
}

void hotspot_flag_text(const struct jvm *jvm, const char *name, char *text, size_t size)
{
    uint64_t address = target_u64(jvm->target, hotspot_flag(jvm, name));
    text[address ? target_read_fresh(jvm->target, address, text, size - 1) : 0] = '\0';
}

/* A byte under 192 is a number's last, and each byte weighs 64 times as much as the one before. */
uint32_t hotspot_read_number(const struct jvm *jvm, uint64_t *address)
{
    uint32_t number = 0, bias = jvm->at.major >= FIRST_WITHOUT_ZEROES;
    for (unsigned shift = 0; shift <= 24; shift += 6) {
        uint32_t byte = target_u8(jvm->target, (*address)++);
        number += (byte - bias) << shift;
        if (byte < 192)
            break;
    }
    return number;
}
