#include "agent/adapters/node/reader/positions.h"

#include <endian.h>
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

/* Relocations are written backwards. Each exit has four in a row, of consecutive kinds and at one
 * address: its offset in the script, its inlined call, its reason and its index. */
static struct address_map positions_of_exits(const struct heap *heap, const struct code *code)
{
    struct __attribute__((packed)) {
        uint32_t index;
        uint8_t index_step, index_kind, reason, reason_step, reason_kind;
        uint32_t inlining;
        uint8_t inlining_step, inlining_kind;
        uint32_t offset;
        uint8_t step, kind;
    } exit;
    enum { NEXT_KIND = 4, LONG_FORM = 3 };
    uint64_t stream = code->start - (uint64_t)heap->layout.stream_header + HEAP_TAG;
    struct bytes bytes =
        read_bytes(heap, v8_word(heap, stream, heap->layout.stream_relocations), ARRAY_ITEMS);
    struct address_map positions = ADDRESS_MAP(struct position);
    for (; bytes.next + sizeof exit <= bytes.size; bytes.next++) {
        memcpy(&exit, bytes.data + bytes.next, sizeof exit);
        if (exit.kind % NEXT_KIND == LONG_FORM && exit.inlining_kind == exit.kind + NEXT_KIND &&
            exit.reason_kind == exit.kind + 2 * NEXT_KIND &&
            exit.index_kind == exit.kind + 3 * NEXT_KIND && !exit.inlining_step &&
            !exit.reason_step && !exit.index_step)
            *(struct position *)address_map_add(&positions, be32toh(exit.index)) =
                (struct position){(int32_t)be32toh(exit.offset), (int32_t)be32toh(exit.inlining)};
    }
    free(bytes.data);
    return positions;
}

static uint32_t read_number(const struct heap *heap, uint64_t address, size_t size)
{
    uint32_t number = 0;
    heap->read(heap->data, address, &number, size < sizeof number ? size : sizeof number);
    return number;
}

/* A table of safepoints follows the code. An entry has the address that a call returns to, the
 * index of its exit plus one, the exit's address, a byte, and a set of registers. */
void v8_decode_maglev_calls(const struct heap *heap, const struct code *code, position_table *table)
{
    enum { COUNT = 4, WIDTHS = 8, HAS_EXITS = 1, MOST_CALLS = 1 << 16 };
    uint64_t header = code->start + code->size,
             entry = header + (uint64_t)heap->layout.safepoints_header;
    uint32_t count = read_number(heap, header + COUNT, 4),
             widths = read_number(heap, header + WIDTHS, 4);
    size_t registers = widths >> 1 & 7, address = widths >> 4 & 7, index = widths >> 7 & 7;
    if (!heap->layout.safepoints_header || !(widths & HAS_EXITS) || count > MOST_CALLS)
        return;

    struct address_map exits = positions_of_exits(heap, code);
    for (uint32_t i = 0, last = 0; i < count; i++, entry += 2 * address + index + 1 + registers) {
        uint32_t after_call = read_number(heap, entry, address);
        if (after_call <= last || after_call > code->size) {
            table->count = 0;
            break;
        }
        last = after_call;
        const struct position *position =
            address_map_find(&exits, read_number(heap, entry + address, index) - 1ULL);
        if (position) {
            add_entry(table, after_call - 1, *position);
            add_entry(table, after_call, (struct position){-1, -1});
        }
    }
    address_map_clear(&exits);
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
