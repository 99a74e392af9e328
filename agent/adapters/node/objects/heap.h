/* Reads V8's objects, from inside the process or from outside it.
 *
 * An object is named by its tagged pointer. Any number is safe to pass as one: what cannot be read
 * is 0, and has no type. */
#ifndef NODE_HEAP_H
#define NODE_HEAP_H

#include "agent/adapters/node/layout.h"

#include <stddef.h>

struct heap {
    struct layout layout;
    /* Reads all of the bytes, or zeroes them and returns false. */
    bool (*read)(void *data, uint64_t address, void *bytes, size_t size);
    void *data;
};

enum {
    HEAP_TAG = 1,
    WEAK_BIT = 2,
    NO_TYPE = -1,
    ARRAY_LENGTH = 8, /* the offsets within an array of bytes or of words */
    ARRAY_ITEMS = 16
};

static inline bool is_pointer(uint64_t word)
{
    return (word & 7) == HEAP_TAG && word >> 16 != 0 && word >> 47 == 0;
}

/* The value of a small integer, which V8 keeps in the upper half of a word. */
static inline int32_t smi_value(uint64_t word)
{
    return (int32_t)(word >> 32);
}

static inline uint64_t field_address(uint64_t object, int64_t offset)
{
    return object - HEAP_TAG + (uint64_t)offset;
}

uint64_t v8_word(const struct heap *heap, uint64_t object, int64_t offset);
uint32_t v8_u32(const struct heap *heap, uint64_t object, int64_t offset);
int32_t v8_type(const struct heap *heap, uint64_t object);

/* The type of the objects that have this map. */
int32_t v8_map_type(const struct heap *heap, uint64_t map);

/* An array's length, or 0. */
uint32_t v8_length(const struct heap *heap, uint64_t array);

/* An array's item, made strong if it was weak, or 0 past the end. */
uint64_t v8_item(const struct heap *heap, uint64_t array, int32_t index);

#endif
