/* Holds all that readers remember of a target, within one bound on memory.
 *
 * Texts, functions, allocations and the values of caches never move, may point at each other, and
 * are never freed one by one. Once the store is large it is emptied as a whole, between two drains,
 * and a new era begins. So keep pointers into it only in caches, or note the era beside them. */
#ifndef PROBE_STORE_H
#define PROBE_STORE_H

#include "base/map.h"
#include "base/memory.h"

struct store;

uint64_t store_era(const struct store *store);

/* Gives zeroed memory. Like all that follow, it gives NULL if this drain has filled the store. */
void *store_allocate(struct store *store, size_t count, size_t size);

/* These give the one copy of a text. NULL stays NULL. */
const char *store_text(struct store *store, const char *text);
PRINTF_LIKE(2) const char *store_format(struct store *store, const char *format, ...);

struct function {
    const char *name;    /* as in "Cart#total"; the same in all tables */
    const char *file;    /* absolute if that is known, or NULL */
    const char *package; /* the npm package, gem, jar or module, or NULL */
    uint32_t line;       /* its first, or 0 */
    bool is_own;         /* The user can edit it: it is not the VM's, and not a dependency. */
    bool is_builtin;     /* It is no code of the VM's language, as "String#[]" or "/a+/" is not. */
    uint64_t hash;       /* of all the above, which store_function fills in */
};

/* Gives the one copy of a function and its texts, or NULL if it has no name. */
const struct function *store_function(struct store *store, struct function function);

/* ---- Caches -------------------------------------------------------------------------------- */

/* A cache has a value for each key, which is usually an address in the target. */
struct cache_type {
    size_t size; /* of a value */

    /* Gives a number that tells what is at the key now from whatever was there before, such as a
     * compilation's id or a hash of a few fields, or 0 if nothing valid is there. It is called at
     * most once a drain for a key. Absent: what is at a key never changes. */
    uint64_t (*stamp)(void *data, uint64_t key);

    /* Fills in a zeroed value, and may use any cache. After false, the next drain asks again.
     * Absent: the value begins as zeroes. */
    bool (*fill)(void *data, uint64_t key, void *value);
};

/* The cache lasts as long as the store, and needs no closing. `data` goes to the type's calls. */
struct cache *cache_open(struct store *store, const struct cache_type *type, void *data);

/* Gives the value of what is at the key now, or NULL. */
void *cache_get(struct cache *cache, uint64_t key);

/* Does the same for a sample that was taken at `time`. It gives NULL if the key has been put to a
 * new use and the sample may be of the old one. */
void *cache_get_at(struct cache *cache, uint64_t key, uint64_t time);

/* Gives the last value that the key had, or NULL, and reads nothing. */
void *cache_peek(const struct cache *cache, uint64_t key);

/* Forgets all keys. Values that were given out stay valid. */
void cache_clear(struct cache *cache);

/* ---- For the probe's core ------------------------------------------------------------------ */

struct store *store_open(void);
void store_close(struct store *store);

/* Empties the store and ends its caches, once all that opened them have been closed. */
void store_reset(struct store *store);

/* Both have every stamp checked again. The second also begins a new era if the store is large. */
void store_doubt(struct store *store);
void store_begin_drain(struct store *store);

#endif
