/* Says what a finding rests on, from what the JVM has recorded and decided. */
#ifndef HOTSPOT_EVIDENCE_H
#define HOTSPOT_EVIDENCE_H

#include "causes.h"

enum { MOST_ALLOCATORS = 16, ALLOCATOR_SIZE = 256 };

/* The lines in which samples were most often found allocating. */
struct allocators {
    struct allocator {
        uint64_t key, samples;
        char text[ALLOCATOR_SIZE];
    } lines[MOST_ALLOCATORS];
};

/* Takes note of any sample that was just walked. */
void hotspot_count_allocation(struct allocators *allocators, const struct code_index *index,
                              const struct stack *stack, const struct trail *trail);

struct explanation {
    const struct jvm_causes *causes;
    const struct allocators *allocators;
    const struct sample *sample;
    const struct stack *stack;
    const struct trail *trail;
    struct evidence *evidence;
};

void hotspot_explain(const struct explanation *explanation, const struct cause *cause);

#endif
