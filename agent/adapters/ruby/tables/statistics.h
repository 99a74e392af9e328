/* A JIT's statistics on their way to jittop's cells, under the keys that Ruby gives them. The
 * adapter takes them from a Hash, and the probe's reader from the process's memory.
 *
 * They wait here until they are published, so a viewer sees only whole samples. Counters move by
 * their growth, never to Ruby's own value, so that a reset or a fork can be stepped over. */
#ifndef RUBY_STATISTICS_H
#define RUBY_STATISTICS_H

#include "cells.h"

struct statistics {
    struct ruby_facts ruby;
    void *tree; /* for tsearch */
    struct statistic *first;
    int64_t exhausted_bytes;
};

/* Gives the offset, in an instruction sequence, of the events that it was rewritten to trace. */
static inline size_t ruby_traced_events_at(int release)
{
    return release < 400 ? 0x20 : 0x1c;
}

/* Counts those of these events whose tracing slows compiled code for good. */
int ruby_ruinous_events(uint32_t events);

/* A sample is these calls in this order, with any number of the second. `group` is the name of a
 * list of the most-called methods, in a sample that `has_groups`, or NULL. `traced_events` are
 * Ruby's flags for all that was ever traced, and `own_exits` is how many exits of each kind taking
 * this sample may have caused. */
void ruby_statistics_begin(struct statistics *statistics, bool has_groups);
void ruby_statistics_set(struct statistics *statistics, const char *group, const char *key,
                         int64_t value);
void ruby_statistics_end(struct statistics *statistics, uint32_t traced_events, unsigned own_exits);

bool ruby_statistics_has(const struct statistics *statistics, const char *key);

/* Gives the key's value in the last sample, or 0. */
int64_t ruby_statistics_value(const struct statistics *statistics, const char *key);

/* Forgets the growth that has not been published. */
void ruby_statistics_discard(struct statistics *statistics);

/* `taken` is the time of the last sample, as jittop_complete wants it. */
void ruby_statistics_publish(struct statistics *statistics, uint64_t taken);

void ruby_statistics_free(struct statistics *statistics);

#endif
