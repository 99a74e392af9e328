/* Counts uncommon traps, which are HotSpot's exits, by their place in compiled code. */
#ifndef HOTSPOT_TRAPS_H
#define HOTSPOT_TRAPS_H

#include "agent/adapters/hotspot/vm/frames.h"

/* What compiled code passes to the trap's stub, and when. */
struct trap {
    uint64_t return_address;
    int32_t request; /* It encodes the reason and the action. */
    uint64_t time;
};

struct trap_table {
    struct code_index *index;
    struct address_map sites; /* by return address */
    bool adds_to_totals;      /* It is set if the JVM's own totals cannot be read. */
};

void hotspot_traps_open(struct trap_table *table, struct code_index *index);
void hotspot_traps_close(struct trap_table *table);
void hotspot_traps_count(struct trap_table *table, struct trap trap);

/* Gives a cell of the table of totals. */
uint64_t *hotspot_trap_total(const char *reason, const char *value);

#endif
