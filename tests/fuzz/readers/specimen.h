/* A real VM that has been sampled at work and then stopped, so that its memory holds still. */
#ifndef FUZZ_SPECIMEN_H
#define FUZZ_SPECIMEN_H

#include "agent/probe/watch.h"

struct specimen {
    const struct vm_reader *reader; /* the one that recognised it */
    struct target *target;
    int memory;
    VECTOR(struct sample) samples[SAMPLE_KINDS]; /* few of each function and state */
};

/* Starts the script HOST_SCRIPT, which prints a line once it is warm and then works for ever. It
 * ends with the fuzzer. */
struct specimen *specimen_take(void);

#endif
