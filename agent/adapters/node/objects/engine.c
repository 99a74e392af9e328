#include "agent/adapters/node/objects/engine.h"

#include <stdlib.h>

enum { CATALOG_LIMIT = 16 << 20, MAPS_LIMIT = 12 << 20 };

static bool read_memory(void *target, uint64_t address, void *bytes, size_t size)
{
    return target_read(target, address, bytes, size);
}

static int open_file(void *target, const char *path)
{
    return target_open_file(target, path);
}

static bool read_constant(void *data, const char *symbol, int32_t *value)
{
    struct engine *engine = data;
    uint64_t address = module_export(engine->module, symbol);
    return address && target_read(engine->target, address, value, sizeof *value);
}

const char *v8_engine_open(struct engine *engine, struct target *target, struct module *module)
{
    struct symbol builtin;
    engine->target = target;
    engine->store = target_store(target);
    engine->module = module;
    engine->has_names = module_symbol_with_prefix(module, "Builtins_", &builtin);
    engine->heap = (struct heap){.read = read_memory, .data = target};
    engine->catalog.heap = &engine->heap;
    engine->catalog.limit = CATALOG_LIMIT;
    engine->maps = (struct map_loader){.open_file = open_file, .data = target, .room = MAPS_LIMIT};
    v8_bytecodes_open(&engine->bytecodes, target, module);
    const char *obstacle = v8_load_layout(&engine->heap.layout, read_constant, engine);
    engine->has_layout = !obstacle;
    return obstacle;
}

void v8_engine_close(struct engine *engine)
{
    v8_catalog_clear(&engine->catalog);
    address_map_clear(&engine->root_offsets);
    free(engine->caches.items);
}

void v8_engine_begin_drain(struct engine *engine)
{
    engine->drain++;
    if (!v8_catalog_is_full(&engine->catalog))
        return;
    for (size_t i = 0; i < engine->caches.count; i++)
        cache_clear(engine->caches.items[i]);
    v8_catalog_clear(&engine->catalog);
    engine->maps.room = MAPS_LIMIT;
    engine->era++;
}

struct cache *v8_engine_cache(struct engine *engine, const struct cache_type *type, void *data)
{
    return PUSH(engine->caches) = cache_open(engine->store, type, data);
}

/* A package's map may name files outside it, and evaluated code belongs to whoever made it. */
static bool find_package(struct engine *engine, const struct js_function *function,
                         const char *file, char package[PACKAGE_SIZE])
{
    if (!function->script->file && function->maker) {
        function = function->maker;
        file = v8_function_place(function, &engine->maps, -1).file;
    }
    return (file && js_package_of(file, package)) ||
           (function->script->file && js_package_of(function->script->file, package));
}

/* The top level of a bundle has parts in many files, and is one function for each. */
struct stack_frame v8_frame_at(struct engine *engine, const struct js_function *function,
                               int32_t offset)
{
    if (!function)
        return (struct stack_frame){0};
    struct place place = v8_function_place(function, &engine->maps, offset);
    struct js_function *record = (struct js_function *)function;
    if (record->known.era != store_era(engine->store) || record->known.file != place.file ||
        !record->known.function) {
        char label[LABEL_SIZE], package[PACKAGE_SIZE];
        struct place start = v8_function_place(function, &engine->maps, -1);
        bool has_package = find_package(engine, function, place.file, package);
        record->known.era = store_era(engine->store);
        record->known.file = place.file;
        record->known.function = store_function(
            engine->store,
            (struct function){.name = v8_function_label(function, &engine->maps, label),
                              .file = place.file,
                              .package = has_package ? package : NULL,
                              .line = start.file == place.file ? start.line : 0,
                              .is_own = !has_package});
    }
    return (struct stack_frame){.function = record->known.function, .line = place.line};
}
