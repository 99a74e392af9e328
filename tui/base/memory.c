#include "tui/base/memory.h"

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

void replace(char **slot, char *text)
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

struct map_slot {
    uint32_t key[2];
    uint32_t successor; /* the value plus one, so that zero is an empty slot and reads as NONE */
};

static struct map_slot *slot_for(const struct map *map, uint32_t a, uint32_t b)
{
    for (size_t at = hash_bytes((uint32_t[]){a, b}, 2 * sizeof a);; at++) {
        struct map_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->successor || (slot->key[0] == a && slot->key[1] == b))
            return slot;
    }
}

uint32_t map_get(const struct map *map, uint32_t a, uint32_t b)
{
    return map->count ? slot_for(map, a, b)->successor - 1 : NONE;
}

void map_put(struct map *map, uint32_t a, uint32_t b, uint32_t value)
{
    if (4 * map->count >= 3 * map->capacity) {
        struct map old = *map;
        map->capacity = larger(16, 2 * old.capacity);
        map->slots = xcalloc(map->capacity, sizeof *map->slots);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.slots[i].successor)
                *slot_for(map, old.slots[i].key[0], old.slots[i].key[1]) = old.slots[i];
        free(old.slots);
    }
    struct map_slot *slot = slot_for(map, a, b);
    map->count += !slot->successor;
    *slot = (struct map_slot){{a, b}, value + 1};
}

void map_free(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}
