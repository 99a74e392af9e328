/* An address_map from a pair of numbers to a number, which unlike a plain one begins as zeros. */
#ifndef TUI_PAIRS_H
#define TUI_PAIRS_H

#include "base/map.h"

#define NONE UINT32_MAX

struct map {
    struct address_map entries;
};

/* Gives NONE if the pair is absent. */
static inline uint32_t map_get(const struct map *map, uint32_t a, uint32_t b)
{
    const uint32_t *value = address_map_find(&map->entries, (uint64_t)a << 32 | b);
    return value ? *value : NONE;
}

static inline void map_put(struct map *map, uint32_t a, uint32_t b, uint32_t value)
{
    map->entries.value_size = sizeof value;
    *(uint32_t *)address_map_add(&map->entries, (uint64_t)a << 32 | b) = value;
}

static inline size_t map_count(const struct map *map)
{
    return map->entries.count;
}

static inline void map_free(struct map *map)
{
    address_map_clear(&map->entries);
}

#endif
