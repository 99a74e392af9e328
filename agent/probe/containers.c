#include "agent/probe/containers.h"

#include <stdlib.h>
#include <string.h>

const char *texts_intern(struct texts *texts, const char *text)
{
    enum { OVERHEAD = 64 };
    if (!text)
        return NULL;
    texts->by_hash.value_size = sizeof(char *);
    uint64_t key = hash_text(0, text);
    for (char **held; (held = address_map_find(&texts->by_hash, key)); key++)
        if (strcmp(*held, text) == 0)
            return *held;
    if (texts->bytes >= TEXTS_LIMIT)
        return NULL;
    texts->bytes += strlen(text) + OVERHEAD;
    return *(char **)address_map_add(&texts->by_hash, key) = xstrdup(text);
}

void texts_clear(struct texts *texts)
{
    char **held;
    for (size_t cursor = 0; (held = address_map_next(&texts->by_hash, &cursor, NULL));)
        free(*held);
    address_map_clear(&texts->by_hash);
    texts->bytes = 0;
}
