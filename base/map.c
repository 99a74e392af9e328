#include "base/map.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* A map is an open-addressed table with linear probing, whose slots are made of these words. */
enum { SLOT_IS_USED, SLOT_KEY, SLOT_VALUE };

static size_t slot_size(const struct address_map *map)
{
    return (SLOT_VALUE + (map->value_size + 7) / 8) * sizeof(uint64_t);
}

static uint64_t *slot_at(const struct address_map *map, size_t index)
{
    return map->slots + (index & (map->capacity - 1)) * (slot_size(map) / sizeof(uint64_t));
}

static size_t home_of(uint64_t key)
{
    return (size_t)((key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

/* Returns the index of the key's slot, or of the free one where it belongs. */
static size_t index_of(const struct address_map *map, uint64_t key)
{
    size_t index = home_of(key);
    while (slot_at(map, index)[SLOT_IS_USED] && slot_at(map, index)[SLOT_KEY] != key)
        index++;
    return index;
}

void *address_map_find(const struct address_map *map, uint64_t key)
{
    uint64_t *slot = map->count ? slot_at(map, index_of(map, key)) : NULL;
    return slot && slot[SLOT_IS_USED] ? &slot[SLOT_VALUE] : NULL;
}

static void grow(struct address_map *map)
{
    struct address_map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->slots = xcalloc(map->capacity, slot_size(map));
    for (size_t i = 0; i < old.capacity; i++) {
        const uint64_t *slot = slot_at(&old, i);
        if (slot[SLOT_IS_USED])
            memcpy(slot_at(map, index_of(map, slot[SLOT_KEY])), slot, slot_size(map));
    }
    free(old.slots);
}

void *address_map_add(struct address_map *map, uint64_t key)
{
    void *value = address_map_find(map, key);
    if (value)
        return value;
    if (4 * ++map->count > 3 * map->capacity)
        grow(map);
    uint64_t *slot = slot_at(map, index_of(map, key));
    slot[SLOT_IS_USED] = true;
    slot[SLOT_KEY] = key;
    return &slot[SLOT_VALUE];
}

void *address_map_add_within(struct address_map *map, uint64_t key, size_t most)
{
    if (map->count >= most && !address_map_find(map, key))
        address_map_clear(map);
    return address_map_add(map, key);
}

void address_map_remove(struct address_map *map, uint64_t key)
{
    if (!address_map_find(map, key))
        return;
    /* A later entry moves into the hole, unless that would put it before its home. */
    size_t hole = index_of(map, key), mask = map->capacity - 1;
    for (size_t i = hole + 1; slot_at(map, i)[SLOT_IS_USED]; i++)
        if (((i - home_of(slot_at(map, i)[SLOT_KEY])) & mask) >= i - hole) {
            memcpy(slot_at(map, hole), slot_at(map, i), slot_size(map));
            hole = i;
        }
    memset(slot_at(map, hole), 0, slot_size(map));
    map->count--;
}

void *address_map_next(const struct address_map *map, size_t *cursor, uint64_t *key)
{
    while (*cursor < map->capacity) {
        uint64_t *slot = slot_at(map, (*cursor)++);
        if (!slot[SLOT_IS_USED])
            continue;
        if (key)
            *key = slot[SLOT_KEY];
        return &slot[SLOT_VALUE];
    }
    return NULL;
}

void address_map_filter(struct address_map *map,
                        bool (*keep)(void *data, uint64_t key, void *value), void *data)
{
    uint64_t key;
    void *value;
    for (size_t cursor = 0; (value = address_map_next(map, &cursor, &key));)
        if (!keep(data, key, value)) {
            address_map_remove(map, key);
            cursor--; /* Another entry may have moved into this slot. */
        }
}

void address_map_clear(struct address_map *map)
{
    free(map->slots);
    map->slots = NULL;
    map->count = map->capacity = 0;
}

/* This is FNV-1a. The final NUL counts, so that a row of texts has one hash however it is cut. */
uint64_t hash_text(uint64_t hash, const char *text)
{
    const uint64_t prime = UINT64_C(0x100000001b3);
    hash ^= UINT64_C(0xcbf29ce484222325);
    for (; text && *text; text++)
        hash = (hash ^ (uint8_t)*text) * prime;
    return hash * prime;
}
