/* Finds the function and the source position of an address in machine code or in bytecode. */
#ifndef NODE_RESOLVER_H
#define NODE_RESOLVER_H

#include "agent/adapters/node/objects/catalog.h"
#include "agent/adapters/node/reader/positions.h"

/* Only tables and hints are cached. Each is checked against the heap whenever it is used. */
struct resolver {
    struct heap heap;
    struct catalog catalog;
    struct bytecode_sizes sizes;
    struct address_map code_starts;     /* by page: where code that reaches it started */
    struct address_map code_tables;     /* by the start of the code */
    struct address_map bytecode_tables; /* by the function's record */
    struct address_map owners;          /* by bytecode: the SharedFunctionInfo that had it */
    size_t table_bytes;
};

struct location {
    const struct function *function; /* or NULL */
    int32_t offset;                  /* in its script, or -1 */
    uint64_t object;                 /* the function's SharedFunctionInfo */
};

void v8_resolver_init(struct resolver *resolver);

/* Empties the caches and the catalog. */
void v8_resolver_clear(struct resolver *resolver);

/* Searches back from `address`, no further than `lowest`, for the code that holds it. */
bool v8_find_code(struct resolver *resolver, uint64_t address, uint64_t lowest, struct code *code);

/* Gives the innermost inlined function at an address in optimised code. */
struct location v8_locate_optimized(struct resolver *resolver, const struct code *code,
                                    uint64_t address);

/* Gives the offset of the bytecode that Sparkplug compiled to this address, or -1. */
int32_t v8_sparkplug_offset(struct resolver *resolver, const struct code *code, uint64_t address);

/* A bytecode does not point to its function, so the caller offers what may be its
 * SharedFunctionInfo. Only one that has this very bytecode is believed. */
struct location v8_locate_bytecode(struct resolver *resolver, uint64_t bytecode, int32_t offset,
                                   const uint64_t *candidates, size_t count);

#endif
