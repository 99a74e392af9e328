/* Reads JavaScriptCore's memory, from inside the process or from the probe. Any address is safe. */
#ifndef JITTOP_JAVASCRIPTCORE_MEMORY_H
#define JITTOP_JAVASCRIPTCORE_MEMORY_H

#include "../layout.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct jsc_memory {
    bool (*read)(void *data, uint64_t address, void *bytes, size_t size);
    void *data;
    struct jsc_release release;
};

/* These give 0 where the memory cannot be read. */
uint64_t jsc_u64(const struct jsc_memory *memory, uint64_t address);
uint32_t jsc_u32(const struct jsc_memory *memory, uint64_t address);
uint8_t jsc_u8(const struct jsc_memory *memory, uint64_t address);

/* Gives NO_CELL unless there is a live object of a known type at the address. */
enum cell_type jsc_cell_type(const struct jsc_memory *memory, uint64_t cell);

/* Does the same for an object's first word. */
enum cell_type jsc_header_type(const struct jsc_memory *memory, uint64_t header);

/* A cursor reads many small numbers with few reads. Fill in its first three fields. */
struct jsc_cursor {
    const struct jsc_memory *memory;
    uint64_t next, end; /* `next` may be moved at any time. */
    bool has_failed;
    uint64_t buffered_from;
    size_t buffered;
    uint8_t buffer[512];
};

/* Takes an unsigned number of 1 to 8 bytes. Past the end, it gives 0 and sets `has_failed`. */
uint64_t jsc_cursor_take(struct jsc_cursor *cursor, size_t size);

#endif
