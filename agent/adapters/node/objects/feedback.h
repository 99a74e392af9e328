/* Reads what V8's inline caches have recorded of a function.
 *
 * Once a read was past the end of an array of numbers, optimised code allows for undefined in place
 * of every element. That is several times slower, yet it calls no helper and need never deoptimise,
 * so only the record tells of it. */
#ifndef NODE_FEEDBACK_H
#define NODE_FEEDBACK_H

#include "agent/adapters/node/objects/units.h"

/* Says whether the line of this stretch of optimised code has had such a read. `closure` is that of
 * the code's frame. */
bool v8_has_stray_read(struct engine *engine, const struct code_unit *unit,
                       const struct stretch *stretch, uint64_t closure);

#endif
