#include "agent/adapters/node/tables/sizes.h"

#include "agent/adapters/common/clock.h"

#include <jittop.h>
#include <string.h>

/* The search rests this many times as long as it took. The first also reads the scripts, so it
 * tells little about the next. */
enum { REST = 1000, FIRST_REST = 50, MOST_BYTES = 256 << 20 };

struct census {
    const struct sizes *sizes;
    const struct heap *heap;
    uint64_t end; /* of the mapping that is being searched */
    size_t searched;
    uint64_t bytes[TIERS], total;
};

static bool search(void *data, uint64_t address, const void *bytes, size_t size)
{
    struct census *census = data;
    uint64_t header = (uint64_t)census->heap->layout.stream_header, words[2];
    census->searched += size;
    for (size_t at = (0 - header) % CODE_ALIGNMENT;
         at + sizeof words <= size && address + at < census->end; at += CODE_ALIGNMENT) {
        struct code code;
        memcpy(words, (const char *)bytes + at, sizeof words);
        if (v8_read_header(census->heap, address + at + header, words, &code)) {
            census->bytes[code.tier] += code.size;
            census->total += code.size;
            if (census->sizes->on_code && is_optimized(code.tier) &&
                v8_read_code(census->heap, code.start, &code))
                census->sizes->on_code(census->sizes->data, &code);
        }
    }
    return address + size < census->end;
}

static void take_census(struct census *census, struct target *target)
{
    size_t count;
    const struct mapping *mappings = target_mappings(target, &count);
    for (size_t i = 0; i < count && census->searched < MOST_BYTES; i++) {
        census->end = mappings[i].span.end;
        if (mappings[i].is_generated && mappings[i].is_writable)
            target_scan(target, mappings[i].span.start, MOST_BYTES, search, census);
    }
}

static void publish(struct sizes *sizes, const struct census *census)
{
    for (unsigned tier = 0; tier < TIERS; tier++) {
        sizes->listed_tiers |= (unsigned)(census->bytes[tier] > 0) << tier;
        if (sizes->listed_tiers >> tier & 1)
            jittop_set(jittop_code_gauge(v8_tier_names[tier]), (int64_t)census->bytes[tier]);
    }
}

void v8_sizes_refresh(struct sizes *sizes, struct target *target, const struct heap *heap)
{
    uint64_t now = clock_nanoseconds(CLOCK_MONOTONIC);
    uint64_t began = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    if (now < sizes->due)
        return;
    /* Node 18 keeps its code in pages that are not writable, which the search passes over. */
    bool has_tiers = heap && heap->layout.release >= V8_OF_NODE_20;
    struct census census = {.sizes = sizes, .heap = heap};
    if (has_tiers)
        take_census(&census, target);
    else
        census.total = target_generated_bytes(target);
    sizes->due = now + (sizes->due ? REST : FIRST_REST) *
                           (clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - began);

    /* A Node that is ending has given up its code, and the last sizes say more. */
    if (census.total == 0 || target_has_ended(target))
        return;
    if (has_tiers)
        publish(sizes, &census);
    else
        jittop_set(jittop_code_gauge("all tiers"), (int64_t)census.total);
    jittop_complete("code", now);
}
