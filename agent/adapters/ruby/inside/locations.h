/* Files and lines of exits, from the stack samples that --yjit-trace-exits and --zjit-trace-exits
 * make Ruby keep. */
#ifndef LOCATIONS_H
#define LOCATIONS_H

#include "../tables/jit.h"
#include "ruby_api.h"

/* Ruby only appends samples, or counts the last one again. This is how far they have been read. */
struct locations {
    long last;       /* where the last sample starts */
    int64_t counted; /* its count at the time */
};

/* Reads the new samples of a Hash from Ruby's primitive, and with `count` adds them to the table.
 * A relative path is taken to start at `folder`. */
void locations_absorb(struct locations *locations, const struct jit *jit, VALUE opcodes,
                      const char *folder, VALUE hash, bool count);

#endif
