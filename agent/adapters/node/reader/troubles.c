#include "agent/adapters/node/reader/troubles.h"

#include "agent/adapters/node/explain.h"

enum { MOST_ENTRIES = 1 << 15 };

enum { SIGNS = 2 };

/* How many of a function's samples were in an inline cache, and how many showed each sign. */
struct lookups {
    uint32_t samples, with_sign[SIGNS];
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

/* An inline cache gets the object in RDX and the key in RCX, and keeps them there for a while. */
static bool has_index_outside_array(const struct heap *heap, const struct sample *sample)
{
    enum { JS_ARRAY_LENGTH = 24 };
    uint64_t array = sample->registers[RDX], key = sample->registers[RCX];
    return key != 0 && (uint32_t)key == 0 && v8_type(heap, array) == heap->layout.array_type &&
           (uint32_t)smi_value(key) >= (uint32_t)smi_value(v8_word(heap, array, JS_ARRAY_LENGTH));
}

/* A register may hold such a value by chance, so a sign counts only in a part of the samples. */
static const struct {
    bool (*is_shown)(const struct heap *heap, const struct sample *sample);
    const char *reason;
    uint32_t one_in;
} signs[SIGNS] = {
    {has_dictionary_map, REASON_DICTIONARY, 5},
    {has_index_outside_array, REASON_OUT_OF_BOUNDS, 25},
};

static void count_lookup(const struct observer *observer, const struct sample *sample,
                         const struct function *function)
{
    enum { LEAST_SAMPLES = 16, LEAST_SIGNS = 3 };
    struct lookups *lookups = address_map_add(&observer->troubles->lookups, (uintptr_t)function);
    lookups->samples++;
    for (size_t i = 0; i < SIGNS; i++) {
        lookups->with_sign[i] += signs[i].is_shown(&observer->resolver->heap, sample);
        if (lookups->samples % LEAST_SAMPLES == 0 && lookups->with_sign[i] >= LEAST_SIGNS)
            jittop_set(cell_of(observer, OBSTACLES_TABLE, "present", function, signs[i].reason),
                       lookups->with_sign[i] >= lookups->samples / signs[i].one_in);
    }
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
