/* The V8 of the probe's target, and its functions as the profile knows them. */
#ifndef NODE_ENGINE_H
#define NODE_ENGINE_H

#include "agent/adapters/node/objects/bytecode.h"
#include "agent/adapters/node/objects/catalog.h"
#include "agent/probe/kit/stack.h"

struct engine {
    struct target *target;
    struct store *store;
    struct module *module; /* the one that holds V8 */
    bool has_layout;       /* Its objects can be read. */
    bool has_names;        /* for its builtins */
    uint64_t era;          /* counts how often the catalog was emptied */
    uint64_t drain;        /* counts them */
    struct heap heap;
    struct bytecodes bytecodes;

    /* These are made when a root is first asked for. */
    struct address_map root_offsets; /* by the hash of a root's name */
    struct cache *root_tables;       /* by isolate */

    /* What points into the catalog is in caches of the store, and ends with it. */
    struct catalog catalog;
    struct map_loader maps;
    VECTOR(struct cache *) caches;
};

/* Returns NULL, or a phrase that says why V8's objects cannot be read. */
const char *v8_engine_open(struct engine *engine, struct target *target, struct module *module);
void v8_engine_close(struct engine *engine);

/* Call this before each drain. It empties the catalog once that is full. */
void v8_engine_begin_drain(struct engine *engine);

/* Opens a cache whose keys or values may point into the catalog. */
struct cache *v8_engine_cache(struct engine *engine, const struct cache_type *type, void *data);

/* Gives the frame of a function at an offset in its script, or with -1 at its start. The frame has
 * no tier, and no function if `function` is NULL. */
struct stack_frame v8_frame_at(struct engine *engine, const struct js_function *function,
                               int32_t offset);

#endif
