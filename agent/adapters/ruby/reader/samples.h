/* Says what a sample is: its state, its tier, and the Ruby code that it belongs to. */
#ifndef RUBY_SAMPLES_H
#define RUBY_SAMPLES_H

#include "../native/collector.h"
#include "../native/methods.h"
#include "../objects/iseq_index.h"
#include "jit_state.h"

/* What a native function of Ruby's means for the samples that pass through it. */
struct symbol_role {
    const char *method, *cause;
    bool is_dispatch, is_collector;
};

struct ruby_reader {
    struct ruby ruby;
    struct interpreter interpreter;
    struct collector collector; /* These two are empty if Ruby has its symbols. */
    struct methods methods;
    struct iseq_index index;
    struct jit_state jit;
    bool has_adapter;
    struct address_map roles; /* by an address within the function */

    struct iseq_names names; /* of the last sample */
    uint64_t samples_in_vm, samples_named;
};

/* What is known of a sample besides its labels. */
struct ruby_sample {
    struct native_stack native;
    uint64_t frame; /* Ruby's */
    struct iseq iseq;
    uint64_t pc;
    const char *cause; /* one of the reasons in rules.h that the native calls show, or NULL */
};

void ruby_sample_label(struct ruby_reader *reader, const struct sample *sample,
                       struct ruby_sample *found, struct cpu_labels *labels);

#endif
