/* Collects what a reader says of one piece of code, and writes that as frames of the protocol. */
#ifndef PROBE_PROFILE_LISTING_H
#define PROBE_PROFILE_LISTING_H

#include "agent/probe/kit/listing.h"
#include "agent/probe/profile/tree.h"
#include "agent/probe/reader.h"

enum { MOST_CODE_BYTES = 96 * 1024 };

struct listed_part {
    struct span span;
    const char *title;
    size_t offset; /* of its bytes in the listing's copy */
};

/* All but `target` starts as zero. Its texts are the store's. */
struct listing {
    struct target *target;
    const struct function *function;
    const char *tier, *version;
    VECTOR(struct listed_part) parts;
    VECTOR(uint8_t) code;
    VECTOR(struct listed_position) positions;
    VECTOR(struct stack_frame) frames;
    VECTOR(struct listed_bytecode) bytecodes;
    VECTOR(struct listed_exit) exits;
    bool is_cut;
};

void listing_close(struct listing *listing);

/* Sends the listing under an id, and returns the bytes that this took. */
size_t listing_send(struct listing *listing, const char *id, struct stack_tree *tree,
                    const struct vm_reader *reader, void *state, const struct sample *sample);

#endif
