#include "agent/probe/kit/ranges.h"

#include "agent/registry/named_code.h"
#include "base/memory.h"

#include <search.h>
#include <stdlib.h>

static struct range *find_overlapping(const struct ranges *ranges, struct span span)
{
    struct range **found =
        span.start < span.end ? tfind(&span, &ranges->tree, compare_ranges) : NULL;
    return found ? *found : NULL;
}

bool ranges_remove(struct ranges *ranges, struct span span)
{
    size_t count = ranges->count;
    for (struct range *range; (range = find_overlapping(ranges, span)); ranges->count--) {
        tdelete(range, &ranges->tree, compare_ranges);
        free(range);
    }
    return ranges->count != count;
}

void ranges_add(struct ranges *ranges, struct range range)
{
    if (range.span.start >= range.span.end || ranges->count >= MOST_NAMED_RANGES)
        return;
    struct range *copy = xcalloc(1, sizeof *copy);
    *copy = range;
    if (tsearch(copy, &ranges->tree, compare_ranges))
        ranges->count++;
    else
        free(copy);
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
    return find_overlapping(ranges, (struct span){address, address + 1});
}

void ranges_clear(struct ranges *ranges)
{
    tdestroy(ranges->tree, free);
    *ranges = (struct ranges){0};
}
