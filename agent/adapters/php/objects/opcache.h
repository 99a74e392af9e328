/* OPcache's shared memory. The functions and instructions in it stay put until OPcache restarts, so
 * each is read from the target only once. */
#ifndef PHP_OPCACHE_H
#define PHP_OPCACHE_H

#include "agent/probe/kit/store.h"
#include "agent/probe/target/target.h"

struct opcache {
    struct target *target;
    struct span memory;  /* empty until it has been found */
    uint64_t globals;    /* the address of its own */
    uint64_t generation; /* It changes with each restart. */
};

/* Looks for the memory if that is still missing, and notices a restart. */
void opcache_poll(struct opcache *opcache);

/* The copies of one kind of object, by their addresses. */
struct copies {
    const struct opcache *opcache;
    struct cache_type type;
    struct cache *cache;
};

void copies_open(struct copies *copies, const struct opcache *opcache, size_t size);

/* Reads one object as target_read does, from anywhere in the target. */
bool copies_read(const struct copies *copies, uint64_t address, void *bytes);

#endif
