/* Remembers the name and file of each function that samples meet, and the lines within it. */
#ifndef JITTOP_JAVASCRIPTCORE_FUNCTIONS_H
#define JITTOP_JAVASCRIPTCORE_FUNCTIONS_H

#include "../objects/block.h"
#include "agent/probe/reader.h"

#include <limits.h>

struct jsc_known_function {
    struct jsc_function function;
    const char *label;  /* "name#hash", as the VM prints it; for a builtin, only the name */
    const char *file;   /* or NULL */
    uint32_t serial;    /* differs from that of any function which had its address before */
    uint64_t *discards; /* its cell in the table of discarded code, or NULL */
};

struct jsc_functions {
    const struct jsc_memory *memory;
    char folder[PATH_MAX];
    struct address_map by_block; /* of jsc_known_function */
    struct address_map lines;    /* of uint64_t, by serial and bytecode offset */
    struct texts texts;
    uint32_t serials;
};

void jsc_functions_open(struct jsc_functions *functions, const struct jsc_memory *memory,
                        struct target *target);

/* Frees all that is remembered. It may be used again afterwards. */
void jsc_functions_clear(struct jsc_functions *functions);

/* Does that if there is much, so call it when no text or function is in use. */
void jsc_functions_trim(struct jsc_functions *functions);

/* Gives the function whose unoptimised block has been at an address since `time`, or NULL. The
 * pointer lasts until the next call, and its texts until the next trimming. */
struct jsc_known_function *jsc_functions_find(struct jsc_functions *functions, uint64_t baseline,
                                              uint64_t time);

/* Gives the line of a bytecode offset, or else the function's first. */
uint64_t jsc_functions_line(struct jsc_functions *functions, const struct jsc_known_function *known,
                            uint64_t bytecode);

#endif
