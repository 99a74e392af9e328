/* A set of address ranges in which a new one replaces those that it overlaps, since a JIT uses the
 * addresses of freed code again. It holds where each name is, and not the name, to stay small. */
#ifndef PROBE_RANGES_H
#define PROBE_RANGES_H

#include "agent/probe/target/module.h"

struct range {
    struct span span;
    uint64_t place; /* of its name */
    uint64_t stamp; /* for its owner to tell whether that name holds */
};

/* A zeroed struct is empty. */
struct ranges {
    void *tree;
    size_t count;
};

/* Removes the ranges that overlap a span, and says whether there were any. */
bool ranges_remove(struct ranges *ranges, struct span span);

/* Adds a range that overlaps no other, unless it is empty or there are too many. */
void ranges_add(struct ranges *ranges, struct range range);

const struct range *ranges_find(const struct ranges *ranges, uint64_t address);
void ranges_clear(struct ranges *ranges);

#endif
