/* Reads this process's own memory through /proc/self/mem, so that no address can crash it.
 *
 * Describing one function takes some fifty fields of a dozen objects, so blocks are kept until the
 * caller says that the heap may have changed. One thread reads at a time. */
#ifndef NODE_MEMORY_H
#define NODE_MEMORY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MEMORY_BLOCK = 512, KEPT_BLOCKS = 32 };

struct own_memory {
    atomic_int descriptor;
    size_t count; /* of the blocks that were read */
    uint64_t addresses[KEPT_BLOCKS];
    uint8_t blocks[KEPT_BLOCKS][MEMORY_BLOCK];
};

/* Returns false if /proc/self/mem cannot be opened. An earlier descriptor is not closed. */
bool own_memory_open(struct own_memory *memory);
void own_memory_close(struct own_memory *memory);

/* This is the `read` of a heap whose data is such a struct. */
bool own_memory_read(void *memory, uint64_t address, void *bytes, size_t size);

/* Empties the cache. If the program has closed the descriptor, it opens another. */
void own_memory_forget(struct own_memory *memory);

/* Tells whether a byte may be written, without changing it. */
bool own_memory_is_writable(const struct own_memory *memory, void *byte);

#endif
