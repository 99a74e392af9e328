/* Describes compiled code for the code view. */
#ifndef JITTOP_JAVASCRIPTCORE_LISTING_H
#define JITTOP_JAVASCRIPTCORE_LISTING_H

#include "agent/probe/kit/listing.h"
#include "objects/code.h"

/* The VM has no map from machine code to blocks. But code that calls a function directly loads that
 * one's block, so these are the blocks that the last listed code has among its constants. */
struct jsc_callees {
    uint64_t blocks[256];
    size_t count;
};

bool jsc_list_code(struct jsc_vm *vm, struct jsc_code *code, struct jsc_callees *callees,
                   struct listing *listing);

/* Gives the callee whose code is at an address, with its tier, or NULL. */
const char *jsc_name_code(struct jsc_vm *vm, const struct jsc_callees *callees, uint64_t address);

#endif
