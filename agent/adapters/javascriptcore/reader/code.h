/* A code block's machine code, and the bytecode that each part of it came from. */
#ifndef JITTOP_JAVASCRIPTCORE_CODE_H
#define JITTOP_JAVASCRIPTCORE_CODE_H

#include "../objects/block.h"
#include "agent/probe/reader.h"

struct jsc_code {
    struct jsc_block block;
    enum jit_type type;
    struct span span; /* empty for a block that is interpreted */
};

#define JSC_NO_BYTECODE UINT64_MAX

/* A place in the bytecode of a block's own function, or of one that was inlined into it. */
struct jsc_origin {
    uint64_t bytecode; /* an offset, or JSC_NO_BYTECODE */
    uint64_t inlined;  /* the VM's InlineCallFrame, or 0 */
};

/* Returns false unless there is a live code block at the address. */
bool jsc_code_read(const struct jsc_memory *memory, uint64_t block, struct jsc_code *code);

/* Baseline code always has a map from addresses, which leaves out its slow paths. Optimised code
 * has one only if an option asks for it. */
bool jsc_origin_of_address(const struct jsc_memory *memory, const struct jsc_code *code,
                           uint64_t address, struct jsc_origin *origin);

/* Tells whether code is optimised and has no such map. */
bool jsc_code_lacks_map(const struct jsc_memory *memory, const struct jsc_code *code);

/* Code in any tier stores the number of a call site in its frame before it calls. */
bool jsc_origin_of_call_site(const struct jsc_memory *memory, const struct jsc_code *code,
                             uint32_t call_site, struct jsc_origin *origin);

/* The unoptimised block of the function that an origin is in. */
uint64_t jsc_origin_block(const struct jsc_memory *memory, const struct jsc_code *code,
                          struct jsc_origin origin);

/* The call at which an origin's function was inlined. */
struct jsc_origin jsc_origin_caller(const struct jsc_memory *memory, struct jsc_origin origin);

#endif
