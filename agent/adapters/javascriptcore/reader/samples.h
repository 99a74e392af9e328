/* Labels a sample, by walking its stack to the innermost frame of the user's program. */
#ifndef JITTOP_JAVASCRIPTCORE_SAMPLES_H
#define JITTOP_JAVASCRIPTCORE_SAMPLES_H

#include "functions.h"
#include "library.h"

struct jsc_reader {
    struct target *target;
    struct jsc_memory memory;
    struct jsc_library library;
    struct jsc_functions functions;
    bool exits_are_counted; /* by jittop's adapter, inside the target */
    uint64_t samples_in_vm, samples_named, samples_without_map;
    char title[64];
    char symbol[128]; /* for the sample at hand */
};

void jsc_sample_label(struct jsc_reader *reader, const struct sample *sample,
                      struct cpu_labels *labels);

#endif
