#include "agent/adapters/node/objects/positions.h"

#include "agent/adapters/node/objects/exits.h"
#include "proto/protocol.h"

#include <stdlib.h>

enum { FUNCTION_ENTRY = -1 };

static void add_entry(position_table *table, int64_t from, struct position position)
{
    PUSH(*table) = (struct position_entry){(int32_t)from, position};
}

/* An entry is the change of the offset, with flags in its low bits, and that of the position. */
static position_table decode(const struct heap *heap, uint64_t array, uint64_t code_size)
{
    position_table table = {0};
    struct bytes bytes = v8_read_bytes(heap, array, ARRAY_ITEMS);
    int64_t offset = FUNCTION_ENTRY;
    uint64_t position = 0;
    while (bytes.next < bytes.size) {
        offset += (uint32_t)v8_next_number(&bytes) >> (heap->layout.has_unsigned_offsets ? 2 : 1);
        uint64_t change = v8_next_number(&bytes);
        position += change >> 1 ^ (0 - (change & 1));
        if (offset > (int64_t)code_size) {
            table.count = 0;
            break;
        }
        add_entry(&table, offset, v8_unpack_position(position));
    }
    free(bytes.data);
    return table;
}

position_table v8_bytecode_positions(const struct heap *heap, uint64_t bytecode)
{
    return decode(heap, v8_word(heap, bytecode, heap->layout.bytecode_positions),
                  v8_length(heap, bytecode));
}

position_table v8_optimized_positions(const struct heap *heap, const struct code *code)
{
    return decode(heap, code->positions, code->size);
}

static uint32_t read_number(const struct heap *heap, uint64_t address, size_t size)
{
    uint32_t number = 0;
    heap->read(heap->data, address, &number, size < sizeof number ? size : sizeof number);
    return number;
}

/* A table of safepoints follows the code. An entry has the address that a call returns to, the
 * index of its exit plus one, the exit's address, a byte, and a set of registers. */
static uint32_t find_exit_of_call(const struct heap *heap, const struct code *code, uint32_t offset)
{
    enum { COUNT = 4, WIDTHS = 8, HAS_EXITS = 1, MOST_CALLS = 1 << 16 };
    uint64_t header = code->start + code->size,
             entries = header + (uint64_t)heap->layout.safepoints_header;
    uint32_t widths = read_number(heap, header + WIDTHS, 4);
    size_t registers = widths >> 1 & 7, address = widths >> 4 & 7, index = widths >> 7 & 7;
    size_t low = 0, high = smaller(read_number(heap, header + COUNT, 4), MOST_CALLS);
    while (widths & HAS_EXITS && low < high) {
        size_t middle = low + (high - low) / 2;
        uint64_t entry = entries + middle * (2 * address + index + 1 + registers);
        uint32_t found = read_number(heap, entry, address);
        if (found == offset)
            return read_number(heap, entry + address, index) - 1;
        if (found < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return UINT32_MAX;
}

struct position v8_maglev_call_position(const struct heap *heap, const struct code *code,
                                        uint32_t offset, struct position position)
{
    uint32_t index = find_exit_of_call(heap, code, offset);
    if (index == UINT32_MAX)
        return position;
    if (position.offset < 0) {
        struct exits exits = v8_read_exits(heap, code);
        position = index < exits.all.count ? exits.all.items[index].position : position;
        free(exits.all.items);
    }
    struct position caller;
    struct resumption_point point = v8_exit_resumption(heap, code, index, position);
    uint64_t bytecode = v8_bytecode_of(heap, point.function);
    if (point.function != v8_function_at(heap, code, position.inlining, &caller) ||
        (uint32_t)point.offset >= v8_length(heap, bytecode))
        return position;
    position_table table = v8_bytecode_positions(heap, bytecode);
    position.offset = table.count ? v8_position_at(&table, point.offset).offset : position.offset;
    free(table.items);
    return position;
}

/* Sparkplug lists the size of its prologue, and then of the code for each bytecode in turn. */
position_table v8_sparkplug_bytecodes(const struct heap *heap, const struct code *code,
                                      const struct bytecodes *bytecodes)
{
    position_table table = {0};
    struct bytes lengths = v8_read_bytes(heap, code->positions, ARRAY_ITEMS);
    struct bytes bytecode = v8_read_bytes(heap, code->data, heap->layout.bytecode_start);
    uint64_t offset = (uint32_t)v8_next_number(&lengths);
    add_entry(&table, 0, (struct position){FUNCTION_ENTRY, -1});
    while (lengths.next < lengths.size && bytecode.next < bytecode.size && offset <= code->size) {
        add_entry(&table, (int64_t)offset, (struct position){(int32_t)bytecode.next, -1});
        offset += (uint32_t)v8_next_number(&lengths);
        bytecode.next += v8_instruction_size(bytecodes, &bytecode);
    }
    if (lengths.next != lengths.size || bytecode.next != bytecode.size || offset > code->size)
        table.count = 0;
    free(lengths.data);
    free(bytecode.data);
    return table;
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

int32_t v8_offset_of(const position_table *table, int32_t script_offset)
{
    for (size_t i = table->count; i-- > 0;)
        if (table->items[i].position.offset == script_offset)
            return table->items[i].from;
    return -1;
}
