/* Gives CPU time to samples, so that the rows add up to what the kernel's clocks have counted.
 *
 * Samples say only where time went, and the clocks say how much there was. So each pool of threads
 * has an account, in which its samples share out its own time, and a pool's share never depends on
 * how many samples it happened to get. Time for which there are too few, as when some were lost, is
 * "unknown" and inflates no name. */
#ifndef PROBE_LEDGER_H
#define PROBE_LEDGER_H

#include "agent/probe/profile/profile.h"

struct ledger_entry {
    struct cpu_cells cells;
    uint64_t worth; /* the nanoseconds that the sample stands for on average */
    pid_t tid;
};

struct ledger {
    struct profile *profile;
    uint64_t period;
    /* Brief threads inherit one random period by the dozen, so their samples come in clumps. Those
     * of this pool, if any, may stand for twice as much time. */
    const char *clumped_pool;
    bool is_paced; /* Samples come only now and then, so the latest bear all time until the next. */
    struct address_map accounts;         /* by the address of the pool's name */
    VECTOR(struct ledger_entry) entries; /* since the last settlement */
    uint64_t system_owed;

    uint64_t total, system, unknown; /* all time so far, and the parts that had no samples */
};

struct ledger ledger_open(struct profile *profile, uint64_t period);
void ledger_close(struct ledger *ledger);

void ledger_add_sample(struct ledger *ledger, struct ledger_entry entry);
void ledger_add_time(struct ledger *ledger, const char *pool, uint64_t time);

/* Shares out the time that was added. `system` is the part of it in which no samples are taken, and
 * `pool_of` gives the account of a sample's thread. Unless this is the last call, a little time may
 * be held back, since a thread that runs in short bursts does not get a sample in each. */
void ledger_settle(struct ledger *ledger, uint64_t system, bool is_last,
                   const char *(*pool_of)(void *data, pid_t tid), void *data);

/* Gives the time of one pool that has had no samples. */
uint64_t ledger_unknown_time(const struct ledger *ledger, const char *pool);

#endif
