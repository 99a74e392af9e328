/* Reads what V8's inline caches have recorded of a function.
 *
 * Once a read was past the end of an array, optimised code allows for undefined in place of every
 * element. That is several times slower, yet it calls no helper and need never deoptimise, so only
 * the record tells of it. */
#ifndef NODE_FEEDBACK_H
#define NODE_FEEDBACK_H

#include "agent/adapters/node/reader/walk.h"

enum { MOST_STRAY_READS = 8 };

/* Finds the reads that were out of bounds in the function of a sample in optimised code. Returns
 * how many it wrote, each as an offset in the script. */
size_t v8_find_stray_reads(struct resolver *resolver, const struct activity *activity,
                           int32_t offsets[MOST_STRAY_READS]);

#endif
