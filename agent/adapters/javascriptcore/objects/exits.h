/* Reads the exits that optimised code has, and how often the VM has counted each. */
#ifndef JITTOP_JAVASCRIPTCORE_OBJECTS_EXITS_H
#define JITTOP_JAVASCRIPTCORE_OBJECTS_EXITS_H

#include "code.h"

struct jsc_exit {
    uint64_t ramp; /* the address to which its guards jump */
    struct jsc_origin origin;
    const char *kind; /* or NULL */
    uint32_t count;
    bool is_counted; /* The VM does not count those that exceptions take. */
};

/* Gives how many exits the code has, which is none unless it is optimised. */
size_t jsc_exit_count(const struct jsc_vm *vm, const struct jsc_code *code);

/* Returns false unless the record leads into the code. */
bool jsc_exit_read(const struct jsc_vm *vm, const struct jsc_code *code, size_t id,
                   struct jsc_exit *exit);

/* Gives NULL for a kind that this release may number otherwise. */
const char *jsc_exit_kind(const struct jsc_vm *vm, uint8_t kind);

#endif
