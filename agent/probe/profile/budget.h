/* Bounds the memory of something that only grows, and yet always finds room for what is hot.
 *
 * Until the budget is spent, all is admitted. After that a newcomer must have been asked for often
 * within the last thousand samples, and the further the budget is overdrawn, the more often. */
#ifndef PROBE_BUDGET_H
#define PROBE_BUDGET_H

#include "base/map.h"

struct budget {
    size_t bytes, spent;         /* The owner adds to `spent`. */
    struct address_map requests; /* how often each key was refused in this window */
    unsigned samples;            /* in this window */
    bool has_refused;
};

struct budget budget_of(size_t bytes);
void budget_close(struct budget *budget);

/* Call this once for each sample, before asking about its keys. */
void budget_count_sample(struct budget *budget);
bool budget_admits(struct budget *budget, uint64_t key);

#endif
