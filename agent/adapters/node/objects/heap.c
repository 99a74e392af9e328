#include "agent/adapters/node/objects/heap.h"

enum { MAP_INSTANCE_TYPE = 12 };

uint64_t v8_word(const struct heap *heap, uint64_t object, int64_t offset)
{
    uint64_t word = 0;
    if (is_pointer(object))
        heap->read(heap->data, field_address(object, offset), &word, sizeof word);
    return word;
}

uint32_t v8_u32(const struct heap *heap, uint64_t object, int64_t offset)
{
    uint32_t value = 0;
    if (is_pointer(object))
        heap->read(heap->data, field_address(object, offset), &value, sizeof value);
    return value;
}

int32_t v8_map_type(const struct heap *heap, uint64_t map)
{
    uint16_t type;
    return is_pointer(map) &&
                   heap->read(heap->data, field_address(map, MAP_INSTANCE_TYPE), &type, sizeof type)
               ? type
               : NO_TYPE;
}

int32_t v8_type(const struct heap *heap, uint64_t object)
{
    return v8_map_type(heap, v8_word(heap, object, 0));
}

uint32_t v8_length(const struct heap *heap, uint64_t array)
{
    int32_t length = smi_value(v8_word(heap, array, ARRAY_LENGTH));
    return length > 0 ? (uint32_t)length : 0;
}

uint64_t v8_item(const struct heap *heap, uint64_t array, int32_t index)
{
    if ((uint32_t)index >= v8_length(heap, array))
        return 0;
    return v8_word(heap, array, ARRAY_ITEMS + 8 * (int64_t)index) & ~(uint64_t)WEAK_BIT;
}
