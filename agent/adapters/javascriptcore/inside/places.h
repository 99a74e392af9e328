/* Reads the VM's objects from inside, for the file and line that its log leaves out. */
#ifndef JITTOP_JAVASCRIPTCORE_PLACES_H
#define JITTOP_JAVASCRIPTCORE_PLACES_H

#include "../objects/block.h"

#include <limits.h>

struct place {
    char file[PATH_MAX]; /* empty for a builtin, and for code from eval */
    uint64_t line;
};

/* Reads by way of the kernel, so that a wrong guess is an error and not a crash. */
bool peek(uintptr_t address, void *bytes, size_t size);

struct jsc_memory own_memory(unsigned minor_version);

/* Finds the place of a bytecode offset in an unoptimised code block. `label`
 * begins with the name that the log gave it. Returns false if the objects there disagree. */
bool place_find(const struct jsc_memory *memory, uintptr_t code_block, const char *label,
                uint64_t bytecode, struct place *place);

#endif
