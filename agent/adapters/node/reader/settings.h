/* Reads V8's flags as they are now, wherever they were set, and lists one that turns the JIT off.
 */
#ifndef NODE_SETTINGS_H
#define NODE_SETTINGS_H

#include "agent/probe/reader.h"

enum { MOST_SETTINGS = 8 };

struct settings {
    struct symbol array;                              /* V8's list of its flags */
    uint64_t switches[MOST_SETTINGS], bytecode_limit; /* the addresses of their values, or 0 */
    uint64_t *listed;                                 /* the cell of the flag that is at fault */
};

void v8_settings_open(struct settings *settings, struct module *module);
void v8_settings_refresh(struct settings *settings, struct target *target);

/* The size of bytecode past which TurboFan leaves a function alone. */
uint32_t v8_bytecode_limit(const struct settings *settings, struct target *target);

#endif
