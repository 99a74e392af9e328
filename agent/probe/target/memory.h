/* Reads another process's memory through /proc/PID/mem. That descriptor stays bound to the program
 * that it was opened on, so after an exec or with a reused pid a read fails instead of lying. */
#ifndef PROBE_MEMORY_H
#define PROBE_MEMORY_H

#include "agent/probe/arch/arch.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct memory {
    int file; /* or -1, and then every read fails */
    uint64_t epoch;
    struct page_cache *cache;
};

struct memory memory_over(int file);
void memory_close(struct memory *memory);

/* Says whether the program behind such a descriptor has exited or called exec. */
bool memory_is_gone(int file);

/* These do what target_read, target_read_fresh and target_forget say. */
bool memory_read(struct memory *memory, uint64_t address, void *bytes, size_t size);
size_t memory_read_fresh(const struct memory *memory, uint64_t address, void *bytes, size_t size);
void memory_forget(struct memory *memory);

#endif
