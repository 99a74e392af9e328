/* Containers for the probe and its readers. */
#ifndef PROBE_CONTAINERS_H
#define PROBE_CONTAINERS_H

#include "base/map.h"
#include "base/memory.h"

#define allocate xcalloc
#define ARRAY VECTOR
#define APPEND PUSH

/* Holds one copy of each text, at an address that never moves. A zeroed struct is empty. */
struct texts {
    struct address_map by_hash;
    size_t bytes;
};

enum { TEXTS_LIMIT = 8 << 20 };

/* Returns the copy. It returns NULL for NULL, and for a new text once TEXTS_LIMIT is reached. */
const char *texts_intern(struct texts *texts, const char *text);
void texts_clear(struct texts *texts);

#endif
