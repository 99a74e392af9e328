/* Shows the counts that the JVM keeps of its compilers and classes. */
#ifndef HOTSPOT_COUNTERS_H
#define HOTSPOT_COUNTERS_H

#include "agent/adapters/hotspot/objects/jvm.h"

struct counter_table {
    const struct jvm *jvm;
    uint64_t queues[2]; /* the addresses of C1's and C2's, or 0 */
    bool has_sought_queues;
};

void hotspot_counters_open(struct counter_table *table, const struct jvm *jvm);

/* The queues are sure to exist only once the JVM has compiled something. */
void hotspot_counters_refresh(struct counter_table *table, bool has_compiled);

/* Gives false also while the queues are not known. */
bool hotspot_queues_are_empty(const struct counter_table *table);

#endif
