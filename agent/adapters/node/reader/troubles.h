/* Lists what samples show of a function, but that the labels of a sample cannot say. */
#ifndef NODE_TROUBLES_H
#define NODE_TROUBLES_H

#include "agent/adapters/node/reader/walk.h"

struct troubles {
    struct address_map last_ids; /* by function, tier and entry: the newest code that was seen */
    struct address_map lookups;  /* by function */
    uint32_t bytecode_limit;
};

void v8_troubles_init(struct troubles *troubles);

/* Forgets what it knows of the catalog's records. */
void v8_troubles_clear(struct troubles *troubles);

void v8_troubles_observe(struct troubles *troubles, struct resolver *resolver,
                         struct map_loader *maps, const struct sample *sample,
                         const struct activity *activity);

#endif
