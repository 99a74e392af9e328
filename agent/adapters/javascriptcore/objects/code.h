/* A code block's machine code, and the bytecode that each part of it came from. */
#ifndef JITTOP_JAVASCRIPTCORE_CODE_H
#define JITTOP_JAVASCRIPTCORE_CODE_H

#include "../vm.h"
#include "block.h"

/* A place in the bytecode of a block's own function, or of one that was inlined into it. */
struct jsc_origin {
    uint64_t bytecode; /* an offset, or JSC_NO_BYTECODE */
    uint64_t inlined;  /* the VM's InlineCallFrame, or 0 */
};

#define JSC_NO_BYTECODE UINT64_MAX
#define JSC_NO_ORIGIN ((struct jsc_origin){.bytecode = JSC_NO_BYTECODE})

struct jsc_position {
    uint64_t address; /* from which the origin holds */
    struct jsc_origin origin;
};

typedef VECTOR(struct jsc_position) jsc_positions;

/* Positions in ascending order, which are read when they are first needed. */
struct jsc_map {
    struct jsc_position *items;
    size_t count;
    bool is_read;
};

struct jsc_code {
    struct jsc_block block; /* as it was when it was first read */
    enum jit_type type;
    struct span span;  /* empty for a block that is interpreted */
    bool is_successor; /* Another block was seen at its address. */

    struct jsc_map positions, marks; /* The second is that of guards.c. */
};

extern const struct cache_type jsc_code_cache;

/* Gives a number that tells a block from any other that has had its address. */
static inline uint64_t jsc_block_identity(const struct jsc_block *block)
{
    uint64_t created;
    memcpy(&created, &block->created, sizeof created);
    return hash_number(hash_number(created, block->executable), block->unlinked);
}

/* Returns false unless there is a live code block at the address. */
bool jsc_code_read(const struct jsc_memory *memory, uint64_t block, struct jsc_code *code);

/* Gives the remembered code of the block that was at an address at the target's `time`, or NULL. */
struct jsc_code *jsc_code_at(struct jsc_vm *vm, uint64_t block, uint64_t time);

/* Gives the addresses of an ExecutableMemoryHandle. */
struct span jsc_memory_span(const struct jsc_memory *memory, uint64_t handle);

const char *jsc_tier_name(enum jit_type type);

/* Moves positions into the store. */
struct jsc_map jsc_map_keep(struct jsc_vm *vm, jsc_positions positions);

/* Gives the number of positions that are not past an address. */
size_t jsc_map_search(const struct jsc_map *map, uint64_t address);

/* Fills in the positions, and gives their count. Baseline code always has them, but not for its
 * slow paths. Optimised code has them only if an option asks for it. */
size_t jsc_code_positions(struct jsc_vm *vm, struct jsc_code *code);

/* These give JSC_NO_ORIGIN if they cannot tell. Code in any tier stores the number of a call site
 * in its frame before it calls. */
struct jsc_origin jsc_origin_of_address(struct jsc_vm *vm, struct jsc_code *code, uint64_t address);
struct jsc_origin jsc_origin_of_call_site(const struct jsc_memory *memory,
                                          const struct jsc_code *code, uint32_t call_site);
struct jsc_origin jsc_origin_read(const struct jsc_memory *memory, uint64_t address);

#endif
