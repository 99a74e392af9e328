#include "agent/adapters/node/objects/roots.h"

enum { MOST_ROOTS = 4096, FARTHEST_TABLE = 4096 };

static void read_names(struct engine *engine)
{
    struct symbol names = {0};
    module_symbol_with_prefix(engine->module, "_ZN2v88internal10RootsTable11root_names_E", &names);
    engine->root_offsets = ADDRESS_MAP(uint64_t);
    for (uint64_t offset = 0; offset < smaller(names.size, 8 * (size_t)MOST_ROOTS); offset += 8) {
        char name[48];
        target_string(engine->target, target_u64(engine->target, names.address + offset), name,
                      sizeof name);
        *(uint64_t *)address_map_add(&engine->root_offsets, hash_text(0, name)) = offset;
    }
}

static uint64_t root_at(const struct engine *engine, uint64_t table, const char *name)
{
    const uint64_t *offset = address_map_find(&engine->root_offsets, hash_text(0, name));
    return offset ? target_u64(engine->target, table + *offset) : 0;
}

/* Among the roots is the one map that is its own map, which tells where their table begins. */
static bool find_table(void *data, uint64_t isolate, void *value)
{
    const struct engine *engine = data;
    for (uint64_t table = isolate; table - isolate < FARTHEST_TABLE; table += 8) {
        uint64_t map = root_at(engine, table, "meta_map");
        if (is_pointer(map) && v8_word(&engine->heap, map, 0) == map) {
            *(uint64_t *)value = table;
            break;
        }
    }
    return true;
}

uint64_t v8_root(struct engine *engine, uint64_t isolate, const char *name)
{
    static const struct cache_type type = {.size = sizeof(uint64_t), .fill = find_table};
    if (!engine->root_tables) {
        engine->root_tables = cache_open(engine->store, &type, engine);
        read_names(engine);
    }
    const uint64_t *table = isolate ? cache_get(engine->root_tables, isolate) : NULL;
    return table && *table ? root_at(engine, *table, name) : 0;
}
