#include "agent/adapters/node/evidence.h"

#include "agent/adapters/common/path.h"

#include "agent/adapters/node/x86_64.h"
#include <stdio.h>

enum { MOST_LISTED = 6, MOST_PROPERTIES = 64, LEAST_FOR_DETAIL = 64 };

/* Different names, of which the first few are written out. */
struct list {
    size_t count;
    uint64_t keys[MOST_LISTED + 1];
    char text[256];
};

static void list_add(struct list *list, const char *name)
{
    uint64_t key = hash_text(0, name);
    size_t length = strlen(list->text);
    for (size_t i = 0; i < list->count; i++)
        if (list->keys[i] == key)
            return;
    if (list->count > MOST_LISTED)
        return;
    if (list->count == MOST_LISTED)
        snprintf(list->text + length, sizeof list->text - length, " and more");
    else
        snprintf(list->text + length, sizeof list->text - length, "%s%.36s", length ? ", " : "",
                 name);
    list->keys[list->count++] = key;
}

static const char *constructor_of(struct engine *engine, uint64_t map)
{
    const struct heap *heap = &engine->heap;
    const struct js_function *function =
        v8_catalog_function(&engine->catalog, v8_shape_constructor(heap, map));
    if (function)
        return *function->name ? function->name : "a class without a name";
    return v8_map_type(heap, map) == heap->layout.object_type ? "Object" : "a built-in class";
}

static bool has_property(const struct heap *heap, uint64_t map, uint64_t name)
{
    for (uint32_t i = 0; i < smaller(v8_shape_property_count(heap, map), MOST_PROPERTIES); i++)
        if (v8_shape_property(heap, map, i) == name)
            return true;
    return false;
}

/* How some shapes differ. */
struct differences {
    struct list properties;          /* that only some have */
    uint64_t names[MOST_LISTED + 1]; /* their strings */
    bool has_other_properties, has_other_order, has_other_prototype;
};

static void compare_shapes(const struct heap *heap, uint64_t map, uint64_t other,
                           struct differences *differences)
{
    differences->has_other_prototype |=
        v8_shape_prototype(heap, map) != v8_shape_prototype(heap, other);
    for (uint32_t i = 0; i < smaller(v8_shape_property_count(heap, map), MOST_PROPERTIES); i++) {
        char text[PROPERTY_SIZE];
        uint64_t name = v8_shape_property(heap, map, i);
        if (has_property(heap, other, name)) {
            differences->has_other_order |= v8_shape_property(heap, other, i) != name;
            continue;
        }
        differences->has_other_properties = true;
        if (v8_write_property(heap, name, text) && differences->properties.count <= MOST_LISTED) {
            differences->names[differences->properties.count] = name;
            list_add(&differences->properties, text);
        }
    }
}

static void explain_late_fields(struct sources *sources, uint64_t isolate,
                                const struct differences *differences, struct evidence *evidence)
{
    char text[MOST_LISTED * (PROPERTY_SIZE + 128)] = "", name[PROPERTY_SIZE], *end = text;
    for (size_t i = 0; i < smaller(differences->properties.count, MOST_LISTED); i++) {
        struct place place = v8_only_assignment(sources, isolate, differences->names[i]);
        if (place.file && v8_write_property(&sources->engine->heap, differences->names[i], name))
            end += snprintf(end, (size_t)(text + sizeof text - end), "%s%s at %.100s:%u",
                            end > text ? ", " : "", name, path_tail(place.file), place.line);
    }
    if (*text)
        evidence_add(evidence,
                     "Your code assigns %s. Declare such a field where the object is made.", text);
}

static void explain_shapes(struct sources *sources, uint64_t isolate, const struct sightings *seen,
                           struct evidence *evidence)
{
    struct engine *engine = sources->engine;
    const struct heap *heap = &engine->heap;
    struct list constructors = {0};
    struct differences differences = {0};
    uint64_t first = 0;
    size_t count = 0;
    for (size_t i = 0; i < smaller(seen->count, MOST_SIGHTINGS); i++) {
        uint64_t map = seen->objects[i];
        if (!v8_is_shape(heap, map))
            continue;
        first = count++ ? first : map;
        list_add(&constructors, constructor_of(engine, map));
        compare_shapes(heap, map, first, &differences);
        compare_shapes(heap, first, map, &differences);
    }
    if (count < 2)
        return;
    const char *difference =
        differences.properties.count > 0   ? "Only some of them have "
        : differences.has_other_properties ? "They differ in properties whose names look computed"
        : differences.has_other_order      ? "They have the same properties in different orders"
        : differences.has_other_prototype
            ? "They differ only in their prototype, as when a class is defined anew each time"
            : "They differ in the kinds of their values";
    evidence_add(evidence, "Samples met several shapes here, of objects made by %s. %s%s.",
                 constructors.text, difference, differences.properties.text);
    explain_late_fields(sources, isolate, &differences, evidence);
}

static void explain_targets(struct engine *engine, const struct sightings *seen,
                            struct evidence *evidence)
{
    const struct heap *heap = &engine->heap;
    struct list names = {0};
    struct stack_frame first = {0};
    size_t count = 0;
    bool is_one_function = true;
    for (size_t i = 0; i < smaller(seen->count, MOST_SIGHTINGS); i++) {
        uint64_t object = v8_word(heap, seen->objects[i], heap->layout.closure_function);
        const struct js_function *function = v8_catalog_function(&engine->catalog, object);
        struct stack_frame frame = v8_frame_at(engine, function, -1);
        if (!frame.function)
            continue;
        first = count++ ? first : frame;
        is_one_function &= frame.function == first.function && frame.function->file;
        list_add(&names, frame.function->name);
    }
    if (count > 1 && is_one_function)
        evidence_add(evidence, "The call reaches ever new closures of %s, made at %s:%u.",
                     names.text, path_tail(first.function->file), first.line);
    else if (count > 1)
        evidence_add(evidence, "Samples met these functions at the call: %s.", names.text);
}

static void explain_dictionary(struct engine *engine, uint64_t object, struct evidence *evidence)
{
    static const char *const reasons[DICTIONARY_REASONS] = {
        [DICTIONARY_UNEXPLAINED] = "is a hash table",
        [DICTIONARY_WITHOUT_PROTOTYPE] = "has no prototype, and such objects start as hash tables",
        [DICTIONARY_AFTER_DELETE] = "has had a property deleted, which made it a hash table",
        [DICTIONARY_WITH_ACCESSOR] = "became a hash table when it got its own getter or setter",
        [DICTIONARY_OF_MANY_KEYS] = "has so many properties that it became a hash table",
    };
    const struct heap *heap = &engine->heap;
    uint64_t map = v8_word(heap, object, 0), accessor;
    char name[PROPERTY_SIZE];
    if (!v8_is_dictionary(heap, map))
        return;
    enum dictionary_reason reason = v8_explain_dictionary(heap, object, &accessor);
    evidence_add(evidence, "An object here, made by %s, %s.", constructor_of(engine, map),
                 reasons[reason]);
    if (v8_write_property(heap, accessor, name))
        evidence_add(evidence, "The accessor is \"%s\".", name);
}

static const char *const plain_evidence[TROUBLES] = {
    [STRAY_READ] = "V8 has recorded a read past the end here, so any number may be undefined.",
    [STRAY_INDEX] = "V8's runtime was called here with an index outside the array or the string.",
    [STRAY_STRING_INDEX] = "TurboFan calls a helper here, as it does after an index out of bounds.",
};

void v8_explain(struct walker *walker, const struct settings *settings, const struct stack *stack,
                enum trouble trouble, const struct observations *line, struct evidence *evidence)
{
    const struct stack_frame *place = stack_place(stack), *host = place;
    if (!place)
        return;
    if (trouble == COLLECTING)
        evidence_add(
            evidence, "%s was allocating at %s:%u when collections began.", place->function->name,
            place->function->file ? path_tail(place->function->file) : "eval", place->line);
    else if (trouble == JIT_OFF)
        evidence_add(evidence, "V8 has the flag %s.", settings->harmful);
    else if (trouble == TOO_LARGE)
        evidence_add(evidence, "It has %u KB of bytecode, and TurboFan takes on at most %u KB.",
                     walker->unit->bytecode_size >> 10, settings->largest_taken >> 10);
    else if (trouble == FAST_PATH_OFF)
        evidence_add(evidence, "V8's %s is off, and %s needs it: the program %s.",
                     line->protector->root, place[-1].function->name, line->protector->breach);
    else if (trouble == MANY_SHAPES)
        explain_shapes(&walker->sources, stack->native.frame.registers[ROOTS_REGISTER],
                       &line->shapes, evidence);
    else if (trouble == MANY_TARGETS)
        explain_targets(walker->engine, &line->targets, evidence);
    else if (trouble >= DICTIONARY)
        explain_dictionary(walker->engine, line->dictionary, evidence);
    else if (plain_evidence[trouble])
        evidence_add(evidence, "%s", plain_evidence[trouble]);
    else if (stack->symbol)
        evidence_add(evidence, "The time is spent in V8's %s.",
                     strrchr(stack->symbol, ':') ? strrchr(stack->symbol, ':') + 1 : stack->symbol);

    while (host->is_inlined && host + 1 < stack->frames + stack->count)
        host++;
    if (host != place && line && line->optimized_samples + line->accesses >= LEAST_FOR_DETAIL)
        evidence_add(evidence, "%s inlined %s into %s.", place->tier, place->function->name,
                     host->function->name);
}
