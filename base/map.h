/* The one hash table of the viewer and the probe. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Maps any 64-bit key to a value of one type, which it holds in place. Adding or removing a key
 * moves the values. */
struct address_map {
    size_t value_size;
    size_t count, capacity;
    uint64_t *slots;
};

#define ADDRESS_MAP(type) ((struct address_map){.value_size = sizeof(type)})

/* Returns NULL if the key is absent. */
void *address_map_find(const struct address_map *map, uint64_t key);

/* Returns the key's value, which is zeroed if the key is new. */
__attribute__((returns_nonnull)) void *address_map_add(struct address_map *map, uint64_t key);

/* Does the same for a cache, which is emptied when a new key would be one more than `most`. */
__attribute__((returns_nonnull)) void *address_map_add_within(struct address_map *map, uint64_t key,
                                                              size_t most);

void address_map_remove(struct address_map *map, uint64_t key);

/* Returns each value in turn and then NULL. The cursor starts at 0, and `key` may be NULL. */
void *address_map_next(const struct address_map *map, size_t *cursor, uint64_t *key);

/* Removes each entry for which `keep` returns false. It may ask twice about one that stays. */
void address_map_filter(struct address_map *map,
                        bool (*keep)(void *data, uint64_t key, void *value), void *data);

/* Frees the map's memory, and leaves it empty and fit for use. */
void address_map_clear(struct address_map *map);

/* These mix a text, which may be NULL, or a number into a hash. The first hash may be any number.
 */
uint64_t hash_text(uint64_t hash, const char *text);

static inline uint64_t hash_number(uint64_t hash, uint64_t number)
{
    hash = ((hash << 23 | hash >> 41) ^ number) * UINT64_C(0x9e3779b97f4a7c15);
    return (hash ^ hash >> 29) + 1;
}

#endif
