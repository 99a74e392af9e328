/* Fills the table "exits" from the counts that optimised code keeps for itself. Those of code that
 * is freed between two readings are lost, so they are a lower bound. */
#ifndef JITTOP_JAVASCRIPTCORE_TABLES_EXITS_H
#define JITTOP_JAVASCRIPTCORE_TABLES_EXITS_H

#include "../vm.h"

struct jsc_exit_counts {
    struct address_map blocks; /* of what has been counted of each that has exited */
    uint64_t readings, next_reading, walks_when_read;
    size_t sites;
};

struct jsc_exit_counts jsc_exit_counts_open(void);
void jsc_exit_counts_close(struct jsc_exit_counts *counts);

/* Reads the counts if it is time to. While `walks` stands still, a sampled program has not run. */
void jsc_exit_counts_poll(struct jsc_exit_counts *counts, struct jsc_vm *vm, bool is_sampling,
                          uint64_t walks);

#endif
