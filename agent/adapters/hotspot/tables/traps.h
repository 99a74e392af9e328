/* Counts uncommon traps, which are HotSpot's exits, by their place in compiled code. */
#ifndef HOTSPOT_TRAPS_H
#define HOTSPOT_TRAPS_H

#include "agent/adapters/hotspot/objects/steps.h"

/* What compiled code passes to the trap's stub, and when. */
struct trap {
    uint64_t return_address;
    int32_t request; /* It encodes the reason and the action. */
    uint64_t time;
    unsigned count; /* how many traps it stands for */
};

/* A trap that has been taken far more often than C2 needs to learn from it. */
struct storm {
    const char *reason; /* or NULL */
    uint64_t seen_at;
};

struct trap_table {
    struct code_index *index;
    struct cache *storms; /* by the address of the method that the trap is in */
    bool has_source;      /* There is a breakpoint or a log. */
    bool adds_to_totals;  /* It is set if the JVM's own totals cannot be read. */
};

void hotspot_traps_open(struct trap_table *table, struct code_index *index);
void hotspot_traps_count(struct trap_table *table, struct trap trap);

/* Gives the storm that a method is in now, or NULL. */
const struct storm *hotspot_storm_in(const struct trap_table *table, const struct method *method);

/* Gives a cell of the table of totals. */
uint64_t *hotspot_trap_total(const char *reason, const char *value);

#endif
