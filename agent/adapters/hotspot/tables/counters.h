/* Shows the counts that the JVM keeps of its compilers and classes. */
#ifndef HOTSPOT_COUNTERS_H
#define HOTSPOT_COUNTERS_H

#include "agent/adapters/hotspot/vm/jvm.h"

struct counter_table {
    const struct jvm *jvm;
    uint64_t queues[2]; /* the addresses of the pointers to C1's and C2's */
};

void hotspot_counters_open(struct counter_table *table, const struct jvm *jvm);
void hotspot_counters_refresh(const struct counter_table *table);

#endif
