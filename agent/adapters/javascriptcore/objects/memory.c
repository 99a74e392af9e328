#include "memory.h"

#include <string.h>

static uint64_t read_number(const struct jsc_memory *memory, uint64_t address, size_t size)
{
    uint64_t number = 0;
    return memory->read(memory->data, address, &number, size) ? number : 0;
}

uint64_t jsc_u64(const struct jsc_memory *memory, uint64_t address)
{
    return read_number(memory, address, sizeof(uint64_t));
}

uint32_t jsc_u32(const struct jsc_memory *memory, uint64_t address)
{
    return (uint32_t)read_number(memory, address, sizeof(uint32_t));
}

uint8_t jsc_u8(const struct jsc_memory *memory, uint64_t address)
{
    return (uint8_t)read_number(memory, address, sizeof(uint8_t));
}

enum cell_type jsc_header_type(const struct jsc_memory *memory, uint64_t header)
{
    unsigned type = (uint8_t)(header >> 8 * CELL_TYPE);
    unsigned among_code = type - memory->release.native_executable_type;
    unsigned among_callees = type - memory->release.script_callee_type;
    if (!(uint32_t)(header >> 8 * CELL_STRUCTURE))
        return NO_CELL;
    if (among_code <= CODE_BLOCK_CELL - NATIVE_EXECUTABLE)
        return NATIVE_EXECUTABLE + among_code;
    if (among_callees <= INTERNAL_FUNCTION_CELL - SCRIPT_CALLEE_CELL)
        return SCRIPT_CALLEE_CELL + among_callees;
    return type == STRING_CELL ? STRING_CELL : NO_CELL;
}

enum cell_type jsc_cell_type(const struct jsc_memory *memory, uint64_t cell)
{
    return cell && cell % 8 == 0 ? jsc_header_type(memory, jsc_u64(memory, cell)) : NO_CELL;
}

static void fill_buffer(struct jsc_cursor *cursor)
{
    uint64_t left = cursor->next < cursor->end ? cursor->end - cursor->next : 0;
    size_t size = left < sizeof cursor->buffer ? left : sizeof cursor->buffer;
    const struct jsc_memory *memory = cursor->memory;
    cursor->buffered_from = cursor->next;
    cursor->buffered = memory->read(memory->data, cursor->next, cursor->buffer, size) ? size : 0;
}

static bool is_buffered(const struct jsc_cursor *cursor, size_t size)
{
    uint64_t offset = cursor->next - cursor->buffered_from;
    return offset < cursor->buffered && size <= cursor->buffered - offset;
}

uint64_t jsc_cursor_take(struct jsc_cursor *cursor, size_t size)
{
    if (!cursor->has_failed && !is_buffered(cursor, size)) {
        fill_buffer(cursor);
        cursor->has_failed = !is_buffered(cursor, size);
    }
    uint64_t number = 0;
    if (!cursor->has_failed)
        memcpy(&number, cursor->buffer + (cursor->next - cursor->buffered_from), size);
    cursor->next += size;
    return number;
}
