/* The tables of sampled functions that the VM has given up on, or whose code it keeps discarding.
 */
#ifndef JITTOP_JAVASCRIPTCORE_DISCARDS_H
#define JITTOP_JAVASCRIPTCORE_DISCARDS_H

#include "../objects/functions.h"

struct jsc_discards {
    struct address_map cells; /* by a function's hash */
};

struct jsc_discards jsc_discards_open(void);
void jsc_discards_check(struct jsc_discards *discards, struct jsc_vm *vm,
                        const struct jsc_known_function *known);

#endif
