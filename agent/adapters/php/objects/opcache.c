#include "agent/adapters/php/objects/opcache.h"

#include "proto/protocol.h"

#include <string.h>

enum { HEADER_GLOBALS = 56 };

/* Reading shared memory commits it, so this looks at the first page of a mapping and no further. */
static void find_memory(struct opcache *opcache)
{
    size_t count;
    const struct mapping *mappings = target_mappings(opcache->target, &count);
    for (const struct mapping *each = mappings; each < mappings + count; each++) {
        if (!each->is_shared || each->offset || !mapping_is_anonymous(each))
            continue;
        uint64_t globals = target_u64(opcache->target, each->span.start + HEADER_GLOBALS);
        if (span_has(each->span, globals)) {
            opcache->memory = each->span;
            opcache->globals = globals;
        }
    }
}

/* A restart is counted when it is asked for, and changes a flag and a time when it happens. */
void opcache_poll(struct opcache *opcache)
{
    struct {
        uint64_t statistics[3], restarts[3], scripts[5], times_and_flags[5];
    } globals;
    if (!opcache->globals)
        find_memory(opcache);
    if (!opcache->globals ||
        !target_read(opcache->target, opcache->globals, &globals, sizeof globals))
        return;
    opcache->generation =
        hash_number(hash_bytes(globals.restarts, sizeof globals.restarts),
                    hash_bytes(globals.times_and_flags, sizeof globals.times_and_flags));
}

static uint64_t stamp(void *data, uint64_t address)
{
    (void)address;
    return ((const struct copies *)data)->opcache->generation;
}

static bool fill(void *data, uint64_t address, void *value)
{
    const struct copies *copies = data;
    return target_read(copies->opcache->target, address, value, copies->type.size);
}

void copies_open(struct copies *copies, const struct opcache *opcache, size_t size)
{
    *copies = (struct copies){opcache, {size, stamp, fill}, NULL};
    copies->cache = cache_open(target_store(opcache->target), &copies->type, copies);
}

bool copies_read(const struct copies *copies, uint64_t address, void *bytes)
{
    const struct opcache *opcache = copies->opcache;
    const void *copy =
        span_has(opcache->memory, address) ? cache_get(copies->cache, address) : NULL;
    if (!copy)
        return target_read(opcache->target, address, bytes, copies->type.size);
    memcpy(bytes, copy, copies->type.size);
    return true;
}
