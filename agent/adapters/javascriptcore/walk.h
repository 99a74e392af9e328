/* Turns a sample into frames. */
#ifndef JITTOP_JAVASCRIPTCORE_WALK_H
#define JITTOP_JAVASCRIPTCORE_WALK_H

#include "objects/functions.h"
#include "objects/regexps.h"

/* What a walk has seen at and within the place of its sample, for those who judge it. */
struct jsc_sighting {
    struct jsc_code *code;         /* or NULL if the sample has no place */
    const struct jsc_level *level; /* likewise */
    enum jit_type tier;
    struct jsc_regexp *regexp; /* that is being matched, or NULL */
    bool is_parsing;
};

struct jsc_walker {
    struct jsc_sighting sighting; /* of the last walk */
    uint64_t walks, samples_in_vm, samples_named, samples_without_map;
    struct native_stack outer_calls;
    char symbol[sizeof "slow path of " + JSC_NAME_SIZE];
};

void jsc_walk(struct jsc_walker *walker, struct jsc_vm *vm, const struct sample *sample,
              struct stack *stack);

#endif
