/* Finds the line of source that a function's bytecode came from. */
#ifndef JITTOP_JAVASCRIPTCORE_LINES_H
#define JITTOP_JAVASCRIPTCORE_LINES_H

#include "block.h"

/* Gives the line that an error thrown at this offset would have, or 0 if that cannot be told. */
uint64_t jsc_line_at(const struct jsc_memory *memory, const struct jsc_function *function,
                     uint64_t bytecode);

#endif
