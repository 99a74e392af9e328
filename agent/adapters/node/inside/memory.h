/* Reads this process's own memory through the kernel, so that a wrong address cannot crash it.
 *
 * Describing one function takes some fifty fields of a dozen objects. So whole blocks are read, and
 * kept until the caller says that the heap may have changed. One thread uses it at a time. */
#ifndef NODE_MEMORY_H
#define NODE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { BLOCK_SIZE = 4096, CACHED_BLOCKS = 24 };

struct own_memory {
    pid_t pid;
    size_t count;
    uint64_t addresses[CACHED_BLOCKS];
    uint8_t blocks[CACHED_BLOCKS][BLOCK_SIZE];
};

/* This is the `read` of a heap whose data is such a struct. */
bool own_memory_read(void *memory, uint64_t address, void *bytes, size_t size);

/* Call this before the first read too. */
void own_memory_forget(struct own_memory *memory);

/* Tells whether a byte may be written, without changing it. */
bool is_writable(void *byte);

#endif
