#include "agent/adapters/node/objects/protectors.h"

#include "agent/adapters/node/objects/roots.h"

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

bool v8_protector_is_off(struct engine *engine, uint64_t isolate, const struct protector *protector)
{
    enum { CELL_STATE = 24 };
    const struct heap *heap = &engine->heap;
    uint64_t cell = v8_root(engine, isolate, protector->root);
    return v8_type(heap, cell) == heap->layout.property_cell_type &&
           v8_word(heap, cell, CELL_STATE) == 0;
}
