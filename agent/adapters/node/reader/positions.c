#include "agent/adapters/node/reader/positions.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_ARRAY = 1 << 20, FUNCTION_ENTRY = -1, PREFIXES = 4 };

struct bytes {
    uint8_t *data;
    size_t size, next;
};

static struct bytes read_bytes(const struct heap *heap, uint64_t array, int64_t first)
{
    size_t size = v8_length(heap, array);
    struct bytes bytes = {allocate(size <= LARGEST_ARRAY ? size + 1 : 1, 1), 0, 0};
    if (size <= LARGEST_ARRAY &&
        heap->read(heap->data, field_address(array, first), bytes.data, size))
        bytes.size = size;
    return bytes;
}

/* A number is digits of seven bits, the lowest first. */
static uint64_t next_number(struct bytes *bytes)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && bytes->next < bytes->size; shift += 7) {
        uint8_t digit = bytes->data[bytes->next++];
        number |= (uint64_t)(digit & 0x7f) << shift;
        if (!(digit & 0x80))
            break;
    }
    return number;
}

static void add_entry(position_table *table, int64_t from, struct position position)
{
    APPEND(*table) = (struct position_entry){(int32_t)from, position};
}

/* An entry is the change of the offset, with flags in its low bits, and that of the position. */
void v8_decode_positions(const struct heap *heap, uint64_t array, uint64_t code_size,
                         position_table *table)
{
    struct bytes bytes = read_bytes(heap, array, ARRAY_ITEMS);
    int64_t offset = FUNCTION_ENTRY;
    uint64_t position = 0;
    while (bytes.next < bytes.size) {
        offset += (uint32_t)next_number(&bytes) >> (heap->layout.has_unsigned_offsets ? 2 : 1);
        uint64_t change = next_number(&bytes);
        position += change >> 1 ^ (0 - (change & 1));
        if (offset > (int64_t)code_size) {
            table->count = 0;
            break;
        }
        add_entry(table, offset, v8_unpack_position(position));
    }
    free(bytes.data);
}

/* The first four bytecodes are prefixes that widen the next one's operands. */
static size_t bytecode_size(const struct bytecode_sizes *sizes, const struct bytes *bytecode)
{
    const uint8_t *at = bytecode->data + bytecode->next;
    size_t prefix = *at < PREFIXES, scale = prefix ? 1 + *at % 2U : 0;
    return at[prefix] < sizes->count ? prefix + sizes->sizes[scale * sizes->count + at[prefix]] : 0;
}

/* Sparkplug lists the size of its prologue, and then of the code for each bytecode in turn. */
void v8_decode_sparkplug(const struct heap *heap, const struct code *code,
                         const struct bytecode_sizes *sizes, position_table *table)
{
    struct bytes lengths = read_bytes(heap, code->positions, ARRAY_ITEMS);
    struct bytes bytecode = read_bytes(heap, code->data, heap->layout.bytecode_start);
    uint64_t offset = (uint32_t)next_number(&lengths);
    add_entry(table, 0, (struct position){FUNCTION_ENTRY, -1});
    while (lengths.next < lengths.size && bytecode.next < bytecode.size && offset <= code->size) {
        add_entry(table, (int64_t)offset, (struct position){(int32_t)bytecode.next, -1});
        offset += (uint32_t)next_number(&lengths);
        bytecode.next += bytecode_size(sizes, &bytecode);
    }
    if (lengths.next != lengths.size || bytecode.next != bytecode.size || offset > code->size)
        table->count = 0;
    free(lengths.data);
    free(bytecode.data);
}

int32_t v8_bytecode_with_slot(const struct heap *heap, uint64_t array,
                              const struct bytecode_sizes *sizes, uint32_t slot)
{
    struct bytes bytecode = read_bytes(heap, array, heap->layout.bytecode_start);
    size_t found = 0, matches = 0;
    for (size_t size = 1; size > 0 && bytecode.next < bytecode.size; bytecode.next += size) {
        const uint8_t *at = bytecode.data + bytecode.next;
        size_t prefix = *at < PREFIXES, width = prefix ? 2U << *at % 2 : 1;
        size = bytecode_size(sizes, &bytecode);
        if (size == prefix + 1 + 2 * width && size <= bytecode.size - bytecode.next &&
            memcmp(at + size - width, &slot, width) == 0 && (uint64_t)slot >> 8 * width == 0) {
            found = bytecode.next;
            matches++;
        }
    }
    free(bytecode.data);
    return matches == 1 ? (int32_t)found : -1;
}

struct position v8_position_at(const position_table *table, int64_t offset)
{
    size_t low = 0, high = table->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table->items[middle].from <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? table->items[low - 1].position : (struct position){-1, -1};
}
