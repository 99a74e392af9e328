#include "agent/adapters/node/reader/troubles.h"

#include "agent/adapters/node/explain.h"

enum { MOST_ENTRIES = 1 << 15 };

/* How many of a function's samples were in an inline cache, and at work on a dictionary. */
struct lookups {
    uint32_t samples, in_dictionaries;
};

struct observer {
    struct troubles *troubles;
    struct resolver *resolver;
    struct map_loader *maps;
};

void v8_troubles_init(struct troubles *troubles)
{
    troubles->last_ids = ADDRESS_MAP(int64_t);
    troubles->lookups = ADDRESS_MAP(struct lookups);
}

void v8_troubles_clear(struct troubles *troubles)
{
    address_map_clear(&troubles->last_ids);
    address_map_clear(&troubles->lookups);
}

static uint64_t *cell_of(const struct observer *observer, const char *table, const char *value,
                         const struct function *function, const char *reason)
{
    char label[LABEL_SIZE];
    struct place place = v8_function_place(function, observer->maps, -1);
    return node_function_cell(table, value, v8_function_label(function, observer->maps, label),
                              place.file, place.line, reason);
}

/* Each isolate numbers its optimised code. A higher number for the same job is a recompilation. */
static void count_reoptimization(const struct observer *observer, const struct code *code)
{
    const struct heap *heap = &observer->resolver->heap;
    struct position caller;
    const struct function *function =
        v8_catalog_function(&observer->resolver->catalog, v8_function_at(heap, code, -1, &caller));
    if (!function)
        return;
    uint64_t job = v8_code_job(heap, code);
    int64_t *last = address_map_add(&observer->troubles->last_ids, (uintptr_t)function ^ job << 47);
    int64_t id = (int64_t)v8_code_id(heap, code) + 1;
    if (*last != 0 && id > *last)
        jittop_add(cell_of(observer, REOPTIMIZED_TABLE, "count", function, REASON_UNSEEN), 1);
    if (id > *last)
        *last = id;
}

/* An inline cache keeps the map of the object that it works on in a register for most of its time.
 */
static bool has_dictionary_map(const struct heap *heap, const struct sample *sample)
{
    enum { MAP_BIT_FIELD_3 = 16 };
    const struct layout *layout = &heap->layout;
    for (size_t i = 0; i < RIP; i++) {
        uint64_t map = sample->registers[i];
        if (v8_type(heap, map) == layout->map_type &&
            v8_map_type(heap, map) == layout->object_type &&
            v8_u32(heap, map, MAP_BIT_FIELD_3) >> (layout->dictionary_bit & 31) & 1)
            return true;
    }
    return false;
}

static void count_lookup(const struct observer *observer, const struct sample *sample,
                         const struct function *function)
{
    enum { ENOUGH = 16 };
    struct lookups *lookups = address_map_add(&observer->troubles->lookups, (uintptr_t)function);
    lookups->in_dictionaries += has_dictionary_map(&observer->resolver->heap, sample);
    if (++lookups->samples % ENOUGH == 0 && lookups->in_dictionaries > 0)
        jittop_set(cell_of(observer, OBSTACLES_TABLE, "present", function, REASON_DICTIONARY),
                   lookups->in_dictionaries >= lookups->samples / 4);
}

void v8_troubles_observe(struct troubles *troubles, struct resolver *resolver,
                         struct map_loader *maps, const struct sample *sample,
                         const struct activity *activity)
{
    const struct observer observer = {troubles, resolver, maps};
    const struct function *function = activity->location.function;
    if (!function)
        return;
    if (troubles->last_ids.count + troubles->lookups.count > MOST_ENTRIES)
        v8_troubles_clear(troubles);

    if (is_optimized(activity->code.tier))
        count_reoptimization(&observer, &activity->code);
    if (v8_length(&resolver->heap, activity->bytecode) > troubles->bytecode_limit)
        jittop_set(cell_of(&observer, OBSTACLES_TABLE, "present", function, REASON_TOO_LARGE), 1);
    if (activity->symbol && strstr(activity->symbol, "IC"))
        count_lookup(&observer, sample, function);
}
