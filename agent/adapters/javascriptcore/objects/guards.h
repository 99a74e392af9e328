/* Places an address in optimised code that has no map. The code still tells the origin of each
 * guard, by the exit that it jumps to, and of each call, by the call site that it stores.
 * These are its marks. */
#ifndef JITTOP_JAVASCRIPTCORE_GUARDS_H
#define JITTOP_JAVASCRIPTCORE_GUARDS_H

#include "functions.h"

/* Fills in the code's marks, and gives their count. */
size_t jsc_code_marks(struct jsc_vm *vm, struct jsc_code *code);

/* Gives the place on which the marks at both sides of an address agree. If they agree only on the
 * function, its line is the later mark's, and only near. */
struct jsc_site_key jsc_place_between_marks(struct jsc_vm *vm, struct jsc_code *code,
                                            uint64_t address);

#endif
