#include "agent/adapters/node/objects/shapes.h"

#include "agent/adapters/common/javascript/names.h"
#include "agent/adapters/node/objects/text.h"

#include <string.h>

/* These have been the same in every release. */
enum { MAP_BITS = 16, MAP_PROTOTYPE = 24, MAP_CONSTRUCTOR = 32, MAP_DESCRIPTORS = 40 };
enum { COUNT_SHIFT = 10, COUNT_MASK = 1023, OBJECT_PROPERTIES = 8, FIRST_OBJECT_TYPE = 1040 };

/* Both a descriptor and an entry of a dictionary are three words, of which the name is first. */
enum { ENTRY_WORDS = 3 };

bool v8_is_shape(const struct heap *heap, uint64_t map)
{
    return v8_type(heap, map) == heap->layout.map_type &&
           v8_map_type(heap, map) >= FIRST_OBJECT_TYPE;
}

bool v8_is_dictionary(const struct heap *heap, uint64_t map)
{
    return v8_map_type(heap, map) == heap->layout.object_type &&
           v8_u32(heap, map, MAP_BITS) >> (heap->layout.dictionary_bit & 31) & 1;
}

/* A shape that came from another points to that in place of the constructor. */
uint64_t v8_shape_constructor(const struct heap *heap, uint64_t map)
{
    for (int i = 0; i <= COUNT_MASK && v8_type(heap, map) == heap->layout.map_type; i++)
        map = v8_word(heap, map, MAP_CONSTRUCTOR);
    return v8_word(heap, map, heap->layout.closure_function);
}

uint64_t v8_shape_prototype(const struct heap *heap, uint64_t map)
{
    return v8_word(heap, map, MAP_PROTOTYPE);
}

uint32_t v8_shape_property_count(const struct heap *heap, uint64_t map)
{
    return v8_u32(heap, map, MAP_BITS) >> COUNT_SHIFT & COUNT_MASK;
}

uint64_t v8_shape_property(const struct heap *heap, uint64_t map, uint32_t index)
{
    return v8_word(heap, v8_word(heap, map, MAP_DESCRIPTORS),
                   heap->layout.descriptors_start + 8 * (int64_t)ENTRY_WORDS * index);
}

bool v8_write_property(const struct heap *heap, uint64_t name, char text[PROPERTY_SIZE])
{
    v8_string_text(heap, name, text, PROPERTY_SIZE);
    return js_is_plain_name(text);
}

enum dictionary_reason v8_explain_dictionary(const struct heap *heap, uint64_t object,
                                             uint64_t *accessor)
{
    enum { USED, DELETED, CAPACITY, MANY_KEYS = 13, MOST_ENTRIES = 256 };
    uint64_t map = v8_word(heap, object, 0), table = v8_word(heap, object, OBJECT_PROPERTIES);
    uint32_t length = v8_length(heap, table),
             capacity = (uint32_t)smi_value(v8_item(heap, table, CAPACITY));
    *accessor = 0;
    if (!v8_is_dictionary(heap, map) || capacity > length / ENTRY_WORDS)
        return DICTIONARY_UNEXPLAINED;
    if (v8_map_type(heap, v8_word(heap, v8_shape_prototype(heap, map), 0)) ==
        heap->layout.oddball_type)
        return DICTIONARY_WITHOUT_PROTOTYPE;
    if (smi_value(v8_item(heap, table, DELETED)) > 0)
        return DICTIONARY_AFTER_DELETE;
    for (uint32_t i = 1; i <= capacity && i <= MOST_ENTRIES; i++) {
        int32_t entry = (int32_t)(length - ENTRY_WORDS * i);
        if (v8_type(heap, v8_item(heap, table, entry + 1)) == heap->layout.accessor_type) {
            *accessor = v8_item(heap, table, entry);
            return DICTIONARY_WITH_ACCESSOR;
        }
    }
    return smi_value(v8_item(heap, table, USED)) >= MANY_KEYS ? DICTIONARY_OF_MANY_KEYS
                                                              : DICTIONARY_UNEXPLAINED;
}
