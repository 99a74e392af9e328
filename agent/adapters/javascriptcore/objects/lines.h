/* Finds the line of source that a function's bytecode came from. */
#ifndef JITTOP_JAVASCRIPTCORE_LINES_H
#define JITTOP_JAVASCRIPTCORE_LINES_H

#include "block.h"

/* Gives the line that an error thrown at this offset would have, or 0 if that cannot be told. The
 * VM records none for an opcode that cannot throw, whose line is then only near unless those before
 * and after it agree. */
uint64_t jsc_line_at(const struct jsc_memory *memory, const struct jsc_function *function,
                     uint64_t bytecode, bool *is_near);

#endif
