/* Shows the counts that the JVM keeps of its compilers and classes. */
#ifndef HOTSPOT_COUNTERS_H
#define HOTSPOT_COUNTERS_H

#include "agent/adapters/hotspot/objects/jvm.h"

struct counter_table {
    const struct jvm *jvm;
    uint64_t queues[2]; /* the addresses of C1's and C2's, or 0 */
    unsigned searches;
};

void hotspot_counters_open(struct counter_table *table, const struct jvm *jvm);
void hotspot_counters_refresh(struct counter_table *table);

/* Gives false also while the queues are not known. */
bool hotspot_queues_are_empty(const struct counter_table *table);

#endif
