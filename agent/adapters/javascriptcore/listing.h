/* Describes compiled code for the code view. */
#ifndef JITTOP_JAVASCRIPTCORE_LISTING_H
#define JITTOP_JAVASCRIPTCORE_LISTING_H

#include "agent/probe/kit/listing.h"
#include "objects/code.h"

struct jsc_compiled_block {
    uint64_t address;
    struct span span;
};

/* The VM has no map from machine code to blocks, so this one is made when it is needed. */
struct jsc_code_names {
    VECTOR(struct jsc_compiled_block) blocks;
    uint64_t made_at;
};

bool jsc_list_code(struct jsc_vm *vm, struct jsc_code *code, struct listing *listing);

/* Gives the function whose code is at an address, with its tier, or NULL. */
const char *jsc_name_code(struct jsc_code_names *names, struct jsc_vm *vm, uint64_t address);

#endif
