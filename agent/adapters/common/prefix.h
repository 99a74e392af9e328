/* Tests how a name begins, for readers and adapters alike. */
#ifndef JITTOP_ADAPTERS_PREFIX_H
#define JITTOP_ADAPTERS_PREFIX_H

#include <stdbool.h>
#include <string.h>

/* `text` may be NULL, which starts with nothing. */
static inline bool starts_with(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

#endif
