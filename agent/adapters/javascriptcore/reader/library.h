/* What a stripped JavaScriptCore tells about itself: its version, interpreter, opcodes and sizes.
 */
#ifndef JITTOP_JAVASCRIPTCORE_READER_LIBRARY_H
#define JITTOP_JAVASCRIPTCORE_READER_LIBRARY_H

#include "agent/probe/reader.h"

enum { JSC_NAME_SIZE = 48, JSC_MOST_PROFILES = 64 };

/* What was not found is zero. */
struct jsc_library {
    struct module *module;
    unsigned version[3];
    uint64_t config; /* the exported g_config */

    bool has_started; /* The rest is known only from then on. */
    struct span interpreter;
    char opcodes[256][JSC_NAME_SIZE];
    size_t profile_count;
    char profiles[JSC_MOST_PROFILES][JSC_NAME_SIZE];
    uint64_t profile_arrays[2];   /* their bytes and their counts, in either order */
    struct address_map is_parser; /* of bool, by the address of a function that was asked about */
};

/* Gives NULL if the target has no JavaScriptCore. */
struct module *jsc_library_module(struct target *target);

void jsc_library_open(struct jsc_library *library, struct target *target);

void jsc_library_close(struct jsc_library *library);

/* Finds the rest, as soon as JavaScriptCore has started. */
void jsc_library_update(struct jsc_library *library, struct target *target);

/* The name of the instruction at an address, or NULL. */
const char *jsc_library_opcode(const struct jsc_library *library, struct target *target,
                               uint64_t instruction);

/* Tells whether an address is in one of the main functions of the parser of JavaScript. */
bool jsc_library_is_parser(struct jsc_library *library, struct target *target, uint64_t address);

#endif
