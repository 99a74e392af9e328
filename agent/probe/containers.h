/* Containers for the probe and its readers. The probe simply ends when memory runs out. */
#ifndef PROBE_CONTAINERS_H
#define PROBE_CONTAINERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns zeroed memory. */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);

/* Returns an array with room for the item at `index`. Items that it adds are not zeroed. */
__attribute__((returns_nonnull)) void *make_room(void *items, size_t *capacity, size_t index,
                                                 size_t size);

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Appends an item to an ARRAY, and is that item: APPEND(numbers) = 3. */
#define APPEND(array)                                                                              \
    (*((array).items =                                                                             \
           make_room((array).items, &(array).capacity, (array).count, sizeof *(array).items),      \
       &(array).items[(array).count++]))

/* Maps any 64-bit key to a value of one type, which it holds in place. Adding or removing a key
 * moves the values. A cache bounds itself by calling address_map_clear once `count` is large. */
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

void address_map_remove(struct address_map *map, uint64_t key);

/* Returns each value in turn and then NULL. The cursor starts at 0, and `key` may be NULL. */
void *address_map_next(const struct address_map *map, size_t *cursor, uint64_t *key);

/* Removes each entry for which `keep` returns false. It may ask twice about one that stays. */
void address_map_filter(struct address_map *map,
                        bool (*keep)(void *data, uint64_t key, void *value), void *data);

/* Frees the map's memory, and leaves it empty and fit for use. */
void address_map_clear(struct address_map *map);

/* Holds one copy of each text, at an address that never moves. A zeroed struct is empty. */
struct texts {
    struct address_map by_hash;
    size_t bytes;
};

enum { TEXTS_LIMIT = 8 << 20 };

/* Returns the copy. It returns NULL for NULL, and for a new text once TEXTS_LIMIT is reached. */
const char *texts_intern(struct texts *texts, const char *text);
void texts_clear(struct texts *texts);

/* Mixes a text, which may be NULL, into a hash. The first hash may be any number. */
uint64_t hash_text(uint64_t hash, const char *text);

#endif
