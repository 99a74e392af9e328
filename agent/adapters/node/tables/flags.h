/* Reads V8's flags as they are now, wherever they were set, and lists one that turns the JIT off.
 */
#ifndef NODE_FLAG_TABLE_H
#define NODE_FLAG_TABLE_H

#include "agent/probe/target/target.h"

enum { SWITCHES = 6 };

struct settings {
    struct symbol array;                                   /* V8's list of its flags */
    uint64_t switches[SWITCHES], bytecode_limit, log_path; /* the addresses of their values, or 0 */
    uint64_t *listed;                                      /* the cell of the flag at fault */

    const char *harmful;    /* the flag that holds the JIT back, as it is typed, or NULL */
    uint32_t largest_taken; /* the size of bytecode past which TurboFan leaves a function alone */
};

void v8_settings_open(struct settings *settings, struct module *module);
void v8_settings_refresh(struct settings *settings, struct target *target);

#endif
