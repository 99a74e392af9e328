/* Names C functions, and finds the Lua code that calls them.
 *
 * A sample in a C function tells which one it is, but its caller is only on Lua's own stack, which
 * has moved on when the sample is read. So that stack is looked at separately, many times a second,
 * and a sample counts for the caller that the same C function was last seen to have.
 *
 * A C function is known by a key: its address, or for one in assembly that of its header. Built-in
 * functions that are written in Lua are treated alike, and known by their prototype. */
#ifndef JITTOP_LUAJIT_C_FUNCTIONS_H
#define JITTOP_LUAJIT_C_FUNCTIONS_H

#include "functions.h"

struct c_caller {
    uint64_t call;    /* the address of the instruction */
    uint64_t callee;  /* its key */
    uint64_t seen;    /* on CLOCK_MONOTONIC */
    bool is_stitched; /* A trace was left for this call. */
    uint8_t builtin;
};

struct c_functions {
    const struct functions *functions;
    struct address_map callers, names; /* by key */
    const char *builtin_names[UINT8_MAX + 1];
    struct texts texts;
    uint64_t next_listing;
    uint64_t wanted_state, wanted_at; /* where and when a sample last needed a caller */
    unsigned looks_left;
};

void luajit_c_functions_open(struct c_functions *self, const struct functions *functions);
void luajit_c_functions_free(struct c_functions *self);

/* Call it once a drain. It notes the C function that is running now, if callers are wanted. */
void luajit_c_functions_poll(struct c_functions *self);

/* Returns NULL unless the function was seen with a caller around the time of the sample. The
 * address of its frame may stand for its key. */
const struct c_caller *luajit_caller_of(struct c_functions *self, uint64_t global, uint64_t key,
                                        uint64_t time);

/* Gives the name by which a loaded module has the function, as in "string.gsub", or NULL. */
const char *luajit_c_function_name(struct c_functions *self, uint64_t global, uint64_t key);

#define FFI_CALL "FFI call"
#define FFI_OPERATION "FFI operation"

#endif
