/* Fills the table "slow paths": for each sample that shows a known way of being slow, the reason
 * and the line to change. One row has all other samples, so a row's share is of the whole. */
#ifndef RUBY_SLOW_PATHS_H
#define RUBY_SLOW_PATHS_H

#include "samples.h"

struct slow_paths {
    struct address_map cells;   /* by the hash of their labels */
    struct address_map callers; /* the cell last used for a library's method at some depth */
    struct address_map tiers;   /* by the address of an iseq */
    uint64_t context;           /* the last one found */
};

void ruby_slow_paths_open(struct slow_paths *paths);
void ruby_slow_paths_close(struct slow_paths *paths);

void ruby_slow_paths_add(struct slow_paths *paths, const struct ruby_reader *reader,
                         const struct sample *sample, const struct ruby_sample *found,
                         const struct cpu_labels *labels);

#endif
