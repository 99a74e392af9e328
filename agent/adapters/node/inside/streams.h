/* The two streams that V8 takes for files. Nothing that is written to them is kept. */
#ifndef NODE_STREAMS_H
#define NODE_STREAMS_H

#include "agent/adapters/node/inside/memory.h"

#include <stdio.h>

struct streams {
    struct own_memory *memory; /* V8 wants a stream to have a regular file, and is shown this. */

    /* It gets each line of a log, and those of a trace that tell of a deoptimisation, on the thread
     * that wrote it. A long one lacks its middle. */
    void (*on_line)(char *line);
    void (*on_trace_closed)(bool is_written);

    /* Traces go to standard output, as they would without us. The line that V8 adds for each
     * deoptimisation does so only while this is not zero. */
    const uint8_t *wants_bailouts;
};

FILE *streams_open_log(struct streams *streams);
FILE *streams_open_trace(struct streams *streams);

#endif
