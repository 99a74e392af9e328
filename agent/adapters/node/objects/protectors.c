#include "agent/adapters/node/objects/protectors.h"

#define ARRAYS "Array.prototype."

const struct protector v8_protectors[PROTECTORS] = {
    {"array_species_protector",
     ARRAYS "splice|" ARRAYS "slice|" ARRAYS "map|" ARRAYS "filter|" ARRAYS "concat",
     "gave an array or Array.prototype a \"constructor\", or changed Symbol.species"},
    {"no_elements_protector", ARRAYS "*",
     "put an element on Array.prototype or Object.prototype, or changed the prototype of either"},
    {"array_iterator_protector", "?...spread]|Array.from|new Set|new Map",
     "replaced the iterator of arrays, or its \"next\""},
    {"is_concat_spreadable_protector", ARRAYS "concat",
     "set Symbol.isConcatSpreadable on an object"},
    {"typed_array_species_protector", "TypedArray.prototype.s*e|TypedArray.prototype.subarray",
     "gave a typed array or its prototype a \"constructor\", or changed Symbol.species"},
    {"regexp_species_protector", "String.prototype.split|String.prototype.matchAll",
     "gave a RegExp or its prototype a \"constructor\", or changed Symbol.species"},
    {"promise_then_protector", "Promise.all*|Promise.any|Promise.race",
     "replaced \"then\" on a promise or on Promise.prototype"},
};

enum { MOST_ROOTS = 4096, FARTHEST_TABLE = 4096 };

static void find_indexes(struct protectors *protectors)
{
    struct target *target = protectors->engine->target;
    struct symbol names;
    protectors->has_looked = true;
    if (!module_symbol_with_prefix(protectors->engine->module,
                                   "_ZN2v88internal10RootsTable11root_names_E", &names))
        return;
    for (uint32_t root = 0; root < smaller(names.size / 8, MOST_ROOTS); root++) {
        char name[48];
        target_string(target, target_u64(target, names.address + 8 * (uint64_t)root), name,
                      sizeof name);
        protectors->meta_map = strcmp(name, "meta_map") == 0 ? root : protectors->meta_map;
        for (size_t i = 0; i < PROTECTORS; i++)
            if (strcmp(name, v8_protectors[i].root) == 0)
                protectors->indexes[i] = root;
    }
}

static uint64_t root_at(const struct protectors *protectors, uint64_t table, uint32_t root)
{
    return target_u64(protectors->engine->target, table + 8 * (uint64_t)root);
}

/* Among the roots is the one map that is its own map, which tells where their table begins. */
static bool find_table(void *data, uint64_t isolate, void *value)
{
    const struct protectors *protectors = data;
    for (uint64_t table = isolate; table - isolate < FARTHEST_TABLE; table += 8) {
        uint64_t map = root_at(protectors, table, protectors->meta_map);
        if (is_pointer(map) && v8_word(&protectors->engine->heap, map, 0) == map) {
            *(uint64_t *)value = table;
            break;
        }
    }
    return true;
}

void v8_protectors_open(struct protectors *protectors, struct engine *engine)
{
    static const struct cache_type type = {.size = sizeof(uint64_t), .fill = find_table};
    protectors->engine = engine;
    protectors->tables = cache_open(engine->store, &type, protectors);
}

bool v8_protector_is_off(struct protectors *protectors, uint64_t isolate, size_t protector)
{
    enum { CELL_STATE = 24 };
    const struct heap *heap = &protectors->engine->heap;
    if (!protectors->has_looked)
        find_indexes(protectors);
    uint32_t root = protectors->indexes[protector];
    const uint64_t *table = root && isolate ? cache_get(protectors->tables, isolate) : NULL;
    uint64_t cell = table ? root_at(protectors, *table, root) : 0;
    return v8_type(heap, cell) == heap->layout.property_cell_type &&
           v8_word(heap, cell, CELL_STATE) == 0;
}
