/* A virtual thread that parks has its frames moved to chunks in the heap, and gets them back a few
 * at a time. Its stack then ends in a return to a barrier, and goes on in the chunks. These change
 * with each such return, so they are captured with the sample. */
#ifndef HOTSPOT_CHUNKS_H
#define HOTSPOT_CHUNKS_H

#include "agent/probe/kit/capture.h"
#include "threads.h"

enum { MOST_CHUNKS = 4, CARRIER_SLOTS = 256 };

/* `capture` reads this on another thread. All else is fixed once `barrier` is set. */
struct chunks {
    _Atomic uint64_t barrier;                 /* or 0 until a walk has met it */
    _Atomic uint64_t carriers[CARRIER_SLOTS]; /* a JavaThread, with the rest of its id above it */
    const struct jvm *jvm;
    uint64_t continuation, tail, parent, size, sp, bottom, arguments, words; /* offsets */
};

void hotspot_chunks_capture(const struct chunks *chunks, const struct sample *sample,
                            struct capture *capture);

/* Gives the frames in each chunk that was captured, from the innermost's SP, and returns how many
 * chunks there are. It prepares for capturing those of the thread's later samples. */
size_t hotspot_chunks_of(struct chunks *chunks, struct java_threads *threads,
                         const struct sample *sample, uint64_t barrier,
                         struct span frames[MOST_CHUNKS]);

#endif
