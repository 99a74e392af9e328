/* Memory straight from the kernel, for the agent's threads. glibc answers a thread's first malloc
 * by reserving 64 MB of the host's address space for it. */
#ifndef PROTO_PAGES_H
#define PROTO_PAGES_H

#include <stddef.h>

/* Like realloc, but it needs the old size, and new bytes are zero. */
void *pages_resize(void *pages, size_t old_size, size_t new_size);

void pages_free(void *pages, size_t size);

#endif
