/* Reads this process's own memory, after asking the kernel whether it can be read.
 *
 * Only V8's live objects are read, on their isolate's thread, so they stay where they are. The
 * question guards against a field that is not where the layout says. Describing one function takes
 * some fifty fields of a dozen objects, so the answers are kept until the caller says that the heap
 * may have changed. One thread uses it at a time. */
#ifndef NODE_MEMORY_H
#define NODE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { KNOWN_PAGES = 32 };

struct own_memory {
    size_t count;
    uint64_t readable[KNOWN_PAGES];
};

/* Says whether the kernel tells readable memory from the rest. If not, nothing may be read. */
bool own_memory_is_guarded(void);

/* This is the `read` of a heap whose data is such a struct. */
bool own_memory_read(void *memory, uint64_t address, void *bytes, size_t size);

void own_memory_forget(struct own_memory *memory);

/* Tells whether a byte may be written, without changing it. */
bool is_writable(void *byte);

#endif
