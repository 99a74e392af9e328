/* What a stripped JavaScriptCore tells about itself: its interpreter, opcodes, helpers and sizes.
 */
#ifndef JITTOP_JAVASCRIPTCORE_OBJECTS_LIBRARY_H
#define JITTOP_JAVASCRIPTCORE_OBJECTS_LIBRARY_H

#include "agent/probe/kit/store.h"
#include "agent/probe/target/target.h"

enum { JSC_NAME_SIZE = 48, JSC_MOST_PROFILES = 64, JSC_OPCODES = 256, JSC_MOST_OPERANDS = 16 };

/* What was not found is zero. */
struct jsc_library {
    struct target *target;
    struct module *module;
    uint64_t config;    /* the exported g_config */
    uint64_t recent_vm; /* a variable that points to the JSC::VM which was made last */
    struct cache *helpers;

    bool has_started; /* The rest is known only from then on. */
    struct span interpreter;
    char opcodes[JSC_OPCODES][JSC_NAME_SIZE];
    size_t profile_count;
    char profiles[JSC_MOST_PROFILES][JSC_NAME_SIZE];
    uint64_t profile_arrays[2]; /* their bytes and their counts, in either order */

    bool sought_lengths, has_lengths;
    uint32_t lengths[JSC_OPCODES]; /* how many operands each opcode has */
};

void jsc_library_open(struct jsc_library *library, struct target *target, struct module *module);

/* Finds the rest, as soon as JavaScriptCore has started. */
void jsc_library_update(struct jsc_library *library);

/* Tells whether `lengths` is known. The first call searches for it, which takes milliseconds. */
bool jsc_library_find_lengths(struct jsc_library *library);

enum jsc_helper {
    JSC_OTHER_HELPER,
    JSC_PARSING,   /* one of the main functions of the parser of JavaScript */
    JSC_TRUNCATION /* the function that turns a double into a 32-bit integer */
};

/* Recognises the function around an address of the library by its code. */
enum jsc_helper jsc_library_helper(struct jsc_library *library, uint64_t address);

#endif
