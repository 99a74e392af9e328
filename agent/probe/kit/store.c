#include "agent/probe/kit/store.h"

#include "agent/probe/kit/clock.h"
#include "proto/protocol.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGE = 14 << 20, /* The store is emptied before the next drain. */
    FULL = 22 << 20,  /* It gives nothing more in this one. */
    BYTES_FOR_A_KEY = 48
};

struct entry {
    void *value; /* the last one, even if nothing is there now */
    uint64_t stamp;
    uint64_t drain; /* in which it was last checked */
    uint64_t since; /* when it was seen to have replaced another, or 0 */
    bool is_valid;
};

struct cache {
    struct store *store;
    const struct cache_type *type;
    void *data;
    struct address_map entries; /* It holds pointers, since a fill may add keys. */
};

struct store {
    struct arena arena;
    size_t bytes;
    uint64_t era, drain;
    struct address_map texts, functions; /* by hash */
    VECTOR(struct cache *) caches;
};

struct store *store_open(void)
{
    struct store *store = xcalloc(1, sizeof *store);
    *store = (struct store){.era = 1,
                            .drain = 1,
                            .texts = ADDRESS_MAP(char *),
                            .functions = ADDRESS_MAP(struct function *)};
    return store;
}

static void empty(struct store *store)
{
    for (size_t i = 0; i < store->caches.count; i++)
        cache_clear(store->caches.items[i]);
    address_map_clear(&store->texts);
    address_map_clear(&store->functions);
    arena_free(&store->arena);
    store->arena = (struct arena){0};
    store->bytes = 0;
    store->era++;
}

void store_reset(struct store *store)
{
    empty(store);
    while (store->caches.count)
        free(store->caches.items[--store->caches.count]);
}

void store_close(struct store *store)
{
    store_reset(store);
    free(store->caches.items);
    free(store);
}

void store_doubt(struct store *store)
{
    store->drain++;
}

void store_begin_drain(struct store *store)
{
    store_doubt(store);
    if (store->bytes >= LARGE)
        empty(store);
}

uint64_t store_era(const struct store *store)
{
    return store->era;
}

void *store_allocate(struct store *store, size_t count, size_t size)
{
    if (__builtin_mul_overflow(count, size, &size) || size > FULL - smaller(store->bytes, FULL))
        return NULL;
    store->bytes += size + sizeof(void *);
    return memset(arena_allocate(&store->arena, larger(size, 1)), 0, size);
}

/* Gives zeroed memory that a map of pointers has under a new key. */
static void *add(struct store *store, struct address_map *map, uint64_t key, size_t size)
{
    void *value = store_allocate(store, 1, size);
    if (value) {
        *(void **)address_map_add(map, key) = value;
        store->bytes += BYTES_FOR_A_KEY;
    }
    return value;
}

static void *find(const struct address_map *map, uint64_t key)
{
    void **value = address_map_find(map, key);
    return value ? *value : NULL;
}

const char *store_text(struct store *store, const char *text)
{
    if (!text)
        return NULL;
    uint64_t key = hash_text(0, text);
    char *copy;
    for (; (copy = find(&store->texts, key)); key++)
        if (strcmp(copy, text) == 0)
            return copy;
    size_t size = strlen(text) + 1;
    copy = add(store, &store->texts, key, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

const char *store_format(struct store *store, const char *format, ...)
{
    char text[2 * TEXT_LIMIT]; /* It is longer than any label, so that the stream marks a cut. */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return store_text(store, text);
}

static bool keep_text(struct store *store, const char **text)
{
    if (*text && **text)
        return (*text = store_text(store, *text)) != NULL;
    *text = NULL;
    return true;
}

const struct function *store_function(struct store *store, struct function function)
{
    uint64_t numbers =
        (uint64_t)function.line << 2 | (uint64_t)function.is_own << 1 | function.is_builtin;
    function.hash = hash_number(
        hash_text(hash_text(hash_text(0, function.name), function.file), function.package),
        numbers);
    struct function *copy = find(&store->functions, function.hash);
    if (copy || !keep_text(store, &function.name) || !function.name ||
        !keep_text(store, &function.file) || !keep_text(store, &function.package))
        return copy;
    if ((copy = add(store, &store->functions, function.hash, sizeof *copy)))
        *copy = function;
    return copy;
}

struct cache *cache_open(struct store *store, const struct cache_type *type, void *data)
{
    struct cache *cache = xcalloc(1, sizeof *cache);
    *cache = (struct cache){store, type, data, ADDRESS_MAP(struct entry *)};
    return PUSH(store->caches) = cache;
}

/* The entry counts as checked and empty meanwhile, so that a fill which meets its own key ends. */
static void check(struct cache *cache, uint64_t key, struct entry *entry)
{
    const struct cache_type *type = cache->type;
    bool was_valid = entry->is_valid;
    entry->drain = cache->store->drain;
    entry->is_valid = false;
    uint64_t stamp = type->stamp ? type->stamp(cache->data, key) : 1;
    if (!stamp || (was_valid && stamp == entry->stamp)) {
        entry->is_valid = stamp != 0;
        return;
    }
    void *value = store_allocate(cache->store, 1, type->size);
    if (!value || (type->fill && !type->fill(cache->data, key, value)))
        return;
    if (entry->value && stamp != entry->stamp)
        entry->since = probe_now();
    entry->value = value;
    entry->stamp = stamp;
    entry->is_valid = true;
}

void *cache_get_at(struct cache *cache, uint64_t key, uint64_t time)
{
    struct entry *entry = find(&cache->entries, key);
    if (!entry && !(entry = add(cache->store, &cache->entries, key, sizeof *entry)))
        return NULL;
    if (entry->drain != cache->store->drain)
        check(cache, key, entry);
    return entry->is_valid && time >= entry->since ? entry->value : NULL;
}

void *cache_get(struct cache *cache, uint64_t key)
{
    return cache_get_at(cache, key, UINT64_MAX);
}

void *cache_peek(const struct cache *cache, uint64_t key)
{
    const struct entry *entry = find(&cache->entries, key);
    return entry ? entry->value : NULL;
}

void cache_clear(struct cache *cache)
{
    address_map_clear(&cache->entries);
}
