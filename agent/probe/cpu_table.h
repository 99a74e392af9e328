/* Fills the table "jittop.cpu" so that its rows add up to the process's CPU time.
 *
 * Samples say only where user time went, and the kernel's clocks say how much there was. So samples
 * wait until the clocks are read, and then share out the user time since the last reading. Time for
 * which there are too few samples, as when some were lost, is "unknown" and inflates no name. */
#ifndef PROBE_CPU_TABLE_H
#define PROBE_CPU_TABLE_H

#include "agent/probe/profile/profile.h"

struct cpu_table {
    uint64_t period;
    struct profile *profile;
    VECTOR(struct cpu_cells) waiting; /* for each sample that has no time yet */
    uint64_t unshared;                /* user time that is in no row yet */
    uint64_t user, unsampled; /* all user time so far, and the part for which samples lacked */
};

void cpu_table_close(struct cpu_table *table);

void cpu_table_add_samples(struct cpu_table *table, struct cpu_cells cells, unsigned count);

/* Takes the time since the last call. Unless it is the last, it may hold a little time back for the
 * next samples, since a process that runs in short bursts does not get one in each. */
void cpu_table_settle(struct cpu_table *table, uint64_t user, uint64_t system, bool is_last);

/* Says whether so much time had no samples that the user should be told why. */
bool cpu_table_lacks_samples(const struct cpu_table *table);

#endif
