/* Lists the compiled methods by name. Naming is the costly part, so it is spread over time. */
#ifndef HOTSPOT_COMPILED_METHODS_H
#define HOTSPOT_COMPILED_METHODS_H

#include "agent/adapters/hotspot/objects/steps.h"

struct compiled_methods {
    struct code_index *index;
    struct address_map rows; /* the set of their cells */
    uint64_t refreshed_at;
};

void hotspot_compiled_methods_open(struct compiled_methods *table, struct code_index *index);
void hotspot_compiled_methods_close(struct compiled_methods *table);
void hotspot_compiled_methods_refresh(struct compiled_methods *table);

/* Takes code that was freed out of its row. */
void hotspot_compiled_methods_remove(const struct block *block);

#endif
