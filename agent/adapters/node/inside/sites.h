/* Counts what happens to optimised code, by site.
 *
 * The program's threads only note a site and add to its count. The agent's thread turns sites into
 * rows before each sample, since that may mean reading a source map. */
#ifndef NODE_SITES_H
#define NODE_SITES_H

#include "agent/adapters/node/inside/deopts.h"
#include "agent/adapters/node/inside/memory.h"
#include "agent/adapters/node/objects/catalog.h"

#include <pthread.h>

struct sites {
    pthread_mutex_t lock;
    struct own_memory memory;
    struct catalog catalog;
    void *tallies[TREES], *histories[TREES]; /* of tsearch, by function */
    struct tally *newest;
    size_t count;

    struct opcode_names opcodes; /* filled in before the first site */
    struct map_loader maps;      /* only for the agent's thread */
};

void sites_init(struct sites *sites, const struct heap *heap);

/* Call this while the code is still as V8's log says. The site has no resumption yet. */
void sites_describe(struct sites *sites, const struct deopt *deopt, struct site *site);

/* Adds where the interpreter goes on, as deopt_resumption finds it from this frame. */
void sites_resume(struct sites *sites, uint64_t frame, struct site *site);

void sites_count(struct sites *sites, const struct site *site);

/* Counts new optimised code as a recompilation if it does a job that earlier code did. */
void sites_add_code(struct sites *sites, uint64_t start);

/* This is a callback for jittop_on_sample. */
uint64_t sites_publish(void *data);

#endif
