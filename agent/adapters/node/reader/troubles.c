#include "agent/adapters/node/reader/troubles.h"

#include "agent/adapters/node/explain.h"
#include "agent/adapters/node/objects/text.h"
#include "agent/adapters/node/reader/feedback.h"

enum { MOST_ENTRIES = 1 << 15, SIGNS = 2 };

/* These are ids of optimised code, plus one. */
struct job {
    int64_t newest, newest_before_look;
    uint64_t look;
};

/* How many of a line's samples were in an inline cache, and how many showed each sign. */
struct lookups {
    uint32_t samples, with_sign[SIGNS];
};

void v8_troubles_init(struct troubles *troubles, struct resolver *resolver, struct map_loader *maps)
{
    *troubles = (struct troubles){.resolver = resolver,
                                  .maps = maps,
                                  .known = ADDRESS_MAP(int64_t),
                                  .jobs = ADDRESS_MAP(struct job),
                                  .lookups = ADDRESS_MAP(struct lookups),
                                  .heat = ADDRESS_MAP(uint64_t)};
}

void v8_troubles_clear(struct troubles *troubles)
{
    address_map_clear(&troubles->known);
    address_map_clear(&troubles->jobs);
    address_map_clear(&troubles->lookups);
    address_map_clear(&troubles->heat);
}

static void *bounded_add(struct address_map *map, uint64_t key)
{
    if (map->count > MOST_ENTRIES)
        address_map_clear(map);
    return address_map_add(map, key);
}

/* A record's address takes 47 bits, which leaves the rest of a key for a number. */
static void *entry_of(struct address_map *map, const struct function *function, uint64_t number)
{
    return bounded_add(map, (uintptr_t)function ^ number << 47);
}

static uint64_t *cell_of(const struct troubles *troubles, const char *table, const char *value,
                         struct location location, const char *reason)
{
    char label[LABEL_SIZE];
    struct place place = v8_function_place(location.function, troubles->maps, location.offset);
    return node_function_cell(table, value,
                              v8_function_label(location.function, troubles->maps, label),
                              place.file, place.line, reason);
}

/* Code is a recompilation if an earlier look found older code for the same job. */
void v8_troubles_see_code(void *data, const struct code *code)
{
    struct troubles *troubles = data;
    const struct heap *heap = &troubles->resolver->heap;
    struct position caller;
    if (!is_optimized(code->tier))
        return;
    int64_t id = (int64_t)v8_code_id(heap, code) + 1,
            *known = bounded_add(&troubles->known, code->start);
    if (*known == id)
        return;
    *known = id;
    const struct function *function =
        v8_catalog_function(&troubles->resolver->catalog, v8_function_at(heap, code, -1, &caller));
    if (!function)
        return;

    struct job *job = entry_of(&troubles->jobs, function, v8_code_job(heap, code));
    if (job->look != troubles->look)
        *job = (struct job){job->newest, job->newest, troubles->look};
    if (id > job->newest)
        job->newest = id;
    if (job->newest_before_look != 0 && id > job->newest_before_look)
        jittop_add(cell_of(troubles, REOPTIMIZED_TABLE, "count",
                           (struct location){.function = function, .offset = -1}, REASON_UNSEEN),
                   1);
}

/* An inline cache gets its object in RDX, and leaves it there for nearly all of its time. */
static bool works_on_dictionary(const struct heap *heap, const struct sample *sample,
                                const struct activity *activity)
{
    enum { MAP_BIT_FIELD_3 = 16 };
    uint64_t map = v8_word(heap, sample->registers[RDX], 0);
    return activity->is_in_builtin && v8_map_type(heap, map) == heap->layout.object_type &&
           v8_u32(heap, map, MAP_BIT_FIELD_3) >> (heap->layout.dictionary_bit & 31) & 1;
}

/* An inline cache leaves such an index to V8's runtime, which gets the object and then the key. */
static bool is_out_of_bounds(const struct heap *heap, const struct sample *sample,
                             const struct activity *activity)
{
    enum { JS_ARRAY_LENGTH = 24 };
    (void)sample;
    for (size_t i = 0; i + 1 < MOST_ARGUMENTS; i++) {
        uint64_t key = activity->arguments[i], object = activity->arguments[i + 1];
        if ((uint32_t)key != 0)
            continue;
        uint32_t length = v8_type(heap, object) == heap->layout.array_type
                              ? (uint32_t)smi_value(v8_word(heap, object, JS_ARRAY_LENGTH))
                              : v8_string_length(heap, object);
        if (length > 0 && (uint32_t)smi_value(key) >= length)
            return true;
    }
    return false;
}

/* A register may hold such a value by chance, so a sign counts only in a part of the samples. */
static const struct {
    bool (*is_shown)(const struct heap *, const struct sample *, const struct activity *);
    const char *reason;
    uint32_t one_in;
} signs[SIGNS] = {
    {works_on_dictionary, REASON_DICTIONARY, 2},
    {is_out_of_bounds, REASON_OUT_OF_BOUNDS, 8},
};

static void count_lookup(struct troubles *troubles, const struct sample *sample,
                         const struct activity *activity, uint32_t line)
{
    enum { LEAST_SIGNS = 4 };
    struct location location = activity->location;
    struct lookups *lookups = entry_of(&troubles->lookups, location.function, line);
    lookups->samples++;
    for (size_t i = 0; i < SIGNS; i++) {
        uint32_t count = lookups->with_sign[i] +=
            signs[i].is_shown(&troubles->resolver->heap, sample, activity);
        if (count >= LEAST_SIGNS)
            jittop_set(cell_of(troubles, OBSTACLES_TABLE, "samples", location, signs[i].reason),
                       count > lookups->samples / signs[i].one_in ? count : 0);
    }
}

/* Healthy code reads past an end now and then, so that counts only on one of a function's hot
 * lines. The feedback is read ever more seldom, as a line's samples add up. */
static void check_bounds(struct troubles *troubles, const struct activity *activity, uint32_t line)
{
    enum { FIRST_CHECK = 16, LONGEST_PAUSE = 1024, HOT_ONE_IN = 8 };
    const struct function *function = activity->location.function;
    uint64_t all = ++*(uint64_t *)entry_of(&troubles->heat, function, 0);
    uint64_t here = ++*(uint64_t *)entry_of(&troubles->heat, function, line);
    if (here < FIRST_CHECK || (here & (here - 1) & (LONGEST_PAUSE - 1)) != 0)
        return;

    int32_t offsets[MOST_STRAY_READS];
    size_t count = v8_find_stray_reads(troubles->resolver, activity, offsets);
    while (count-- > 0)
        if (v8_function_place(function, troubles->maps, offsets[count]).line == line)
            jittop_set(cell_of(troubles, OBSTACLES_TABLE, "samples", activity->location,
                               REASON_PAST_THE_END),
                       here >= all / HOT_ONE_IN ? (int64_t)here : 0);
}

/* A function that runs only once, as a bundle's top level does, stays in the interpreter. */
static bool is_too_large(const struct troubles *troubles, const struct activity *activity)
{
    const struct heap *heap = &troubles->resolver->heap;
    return (activity->code.tier == SPARKPLUG || activity->code.tier == MAGLEV) &&
           v8_length(heap, v8_bytecode_of(heap, activity->location.object)) >
               troubles->bytecode_limit;
}

void v8_troubles_see_sample(struct troubles *troubles, const struct sample *sample,
                            const struct activity *activity, uint32_t line)
{
    struct location start = {.function = activity->location.function, .offset = -1};
    troubles->look++;
    v8_troubles_see_code(troubles, &activity->code);
    if (is_too_large(troubles, activity))
        jittop_add(cell_of(troubles, OBSTACLES_TABLE, "samples", start, REASON_TOO_LARGE), 1);
    if (activity->state == CPU_RUNTIME && activity->symbol &&
        (strstr(activity->symbol, "IC") || strstr(activity->symbol, "Runtime_GetProperty")))
        count_lookup(troubles, sample, activity, line);
    if (is_optimized(activity->code.tier) && line > 0)
        check_bounds(troubles, activity, line);
}
