/* Lists the compiled methods by name. Naming is the costly part, so it is spread over time. */
#ifndef HOTSPOT_LISTING_H
#define HOTSPOT_LISTING_H

#include "agent/adapters/hotspot/vm/frames.h"

struct listing {
    struct code_index *index;
    struct address_map rows; /* the set of their cells */
    uint64_t refreshed_at;
};

void hotspot_listing_open(struct listing *listing, struct code_index *index);
void hotspot_listing_close(struct listing *listing);
void hotspot_listing_refresh(struct listing *listing);

/* Takes code that was freed out of its row. */
void hotspot_listing_remove(const struct block *block);

#endif
