#include "agent/adapters/node/objects/feedback.h"

#include <stdlib.h>

enum { MAP_ELEMENTS_KIND = 15, DOUBLE_ELEMENTS = 4 };
enum { MOST_LITERALS = 512, MOST_SLOTS = 2048, MOST_SHAPES = 4, MOST_STRAY_READS = 8 };

/* Gives the feedback vector of a closure, or of a vector itself, if it is this function's. */
static uint64_t vector_of(const struct heap *heap, uint64_t object, uint64_t function)
{
    const struct layout *layout = &heap->layout;
    if (v8_type(heap, object) == layout->closure_type)
        object = v8_word(heap, v8_word(heap, object, layout->closure_cell), CELL_VALUE);
    bool is_its_own = v8_type(heap, object) == layout->vector_type &&
                      v8_word(heap, object, VECTOR_FUNCTION) == function;
    return is_its_own ? object : 0;
}

/* A function that was inlined has no frame, but its closure is among the code's literals. */
static uint64_t find_vector(const struct heap *heap, const struct code *code, uint64_t closure,
                            uint64_t function)
{
    uint64_t literals = v8_item(heap, code->data, heap->layout.literals_index);
    uint64_t vector = vector_of(heap, closure, function);
    for (uint32_t i = 0; !vector && i < v8_length(heap, literals) && i < MOST_LITERALS; i++)
        vector = vector_of(heap, v8_item(heap, literals, (int32_t)i), function);
    return vector;
}

/* The handler of an element's read is a small number: its kind, and above that some flags. */
static bool allows_stray_reads(const struct heap *heap, uint64_t map, uint64_t handler)
{
    enum { KIND_MASK = 15, LAST_ELEMENT_KIND = 2, OUT_OF_BOUNDS = 1 << 6, BITS = 16 };
    uint32_t bits = (uint32_t)smi_value(handler);
    if ((uint32_t)handler != 0 || bits >> BITS || (bits & KIND_MASK) > LAST_ELEMENT_KIND ||
        !(bits & OUT_OF_BOUNDS))
        return false;
    map &= ~(uint64_t)WEAK_BIT;
    int32_t type = v8_map_type(heap, map);
    uint32_t elements = (v8_u32(heap, map, MAP_ELEMENTS_KIND) & 0xff) >> 2;
    return type == heap->layout.typed_array_type ||
           (type == heap->layout.array_type && elements / 2 == DOUBLE_ELEMENTS / 2);
}

/* A slot and the next hold a map and its handler, or the first holds an array of such pairs. */
static bool is_stray_read(const struct heap *heap, uint64_t vector, uint32_t slot)
{
    int64_t offset = heap->layout.vector_slots + 8 * (int64_t)slot;
    uint64_t first = v8_word(heap, vector, offset);
    if (v8_type(heap, first) != heap->layout.weak_array_type)
        return allows_stray_reads(heap, first, v8_word(heap, vector, offset + 8));
    for (int32_t i = 0; i < 2 * MOST_SHAPES; i += 2)
        if (allows_stray_reads(heap, v8_item(heap, first, i), v8_item(heap, first, i + 1)))
            return true;
    return false;
}

bool v8_has_stray_read(struct engine *engine, const struct code_unit *unit,
                       const struct stretch *stretch, uint64_t closure)
{
    const struct heap *heap = &engine->heap;
    struct code code;
    struct position caller;
    if (!v8_read_code(heap, unit->code.start, &code))
        return false;
    uint64_t function = v8_function_at(heap, &code, stretch->position.inlining, &caller);
    uint64_t bytecode = v8_bytecode_of(heap, function),
             vector = find_vector(heap, &code, closure, function);
    uint32_t slots = v8_u32(heap, vector, VECTOR_LENGTH), strays = 0;
    bool is_found = false;
    for (uint32_t slot = 0;
         slot + 1 < slots && slot < MOST_SLOTS && strays < MOST_STRAY_READS && !is_found; slot++) {
        if (!is_stray_read(heap, vector, slot))
            continue;
        strays++;
        int32_t reader = v8_bytecode_with_slot(&engine->bytecodes, heap, bytecode, slot);
        position_table table = v8_bytecode_positions(heap, bytecode);
        struct stack_frame frame =
            v8_frame_at(engine, v8_catalog_function(&engine->catalog, function),
                        v8_position_at(&table, reader).offset);
        is_found = reader >= 0 && frame.line == stretch->frames[0].line;
        free(table.items);
    }
    return is_found;
}
