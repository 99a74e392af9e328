#include "base/memory.h"

#include "proto/protocol.h"

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *must(void *allocated)
{
    if (!allocated)
        errx(EXIT_FAILURE, "out of memory");
    return allocated;
}

void *xcalloc(size_t count, size_t size)
{
    return must(calloc(larger(count, 1), size));
}

char *xstrdup(const char *text)
{
    return must(strdup(text));
}

char *xasprintf(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return must(length < 0 ? NULL : text);
}

void replace_text(char **slot, char *text)
{
    free(*slot);
    *slot = text;
}

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t size)
{
    *capacity = larger(wanted, *capacity + *capacity / 2 + 4);
    return must(reallocarray(items, *capacity, size));
}

void vector_extend(void *items, size_t *count, size_t wanted, size_t size)
{
    if (wanted > *count) {
        memset((char *)items + *count * size, 0, (wanted - *count) * size);
        *count = wanted;
    }
}

void vector_remove(void *items, size_t *count, size_t index, size_t size)
{
    char *item = (char *)items + index * size;
    memmove(item, item + size, (--*count - index) * size);
}

void *arena_allocate(struct arena *arena, size_t size)
{
    size = (size + sizeof(void *) - 1) / sizeof(void *) * sizeof(void *);
    if (size > arena->spare_size) {
        arena->spare_size = larger(size, (size_t)256 << smaller(arena->chunks.count, 10));
        PUSH(arena->chunks) = arena->spare = must(malloc(arena->spare_size));
    }
    arena->spare += size;
    arena->spare_size -= size;
    return arena->spare - size;
}

void arena_free(struct arena *arena)
{
    for (size_t i = 0; i < arena->chunks.count; i++)
        free(arena->chunks.items[i]);
    free(arena->chunks.items);
}
