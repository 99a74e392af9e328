#include "agent/adapters/dotnet/tables.h"

#include "agent/probe/kit/clock.h"
#include "proto/protocol.h"

#include <jittop.h>

enum { MOST_WORDS_AT_ONCE = 100000, MOST_HEAPS = 4096, LARGEST_HEAP = 1 << 30 };

#define COLLECTIONS "collections"

static const char *const tier_helps[TIERS] = {
    [TIER_0] = "Compiled quickly, without optimising.",
    [TIER_1] = "Optimised, after it was called often.",
    [TIER_OSR] = "Optimised in the middle of a long loop.",
    [TIER_FULL] = "Optimised at its first call, without a profile.",
    [TIER_0_INSTRUMENTED] = "Not optimised, and counting its branches and types for Tier1.",
    [TIER_1_INSTRUMENTED] = "Optimised, and counting its branches and types for Tier1.",
    [TIER_MINIMAL] = "Never optimised, as in a Debug build.",
    [TIER_DYNAMIC] = "Made while the program runs, as from an expression tree, and freed with it."};

struct totals {
    uint64_t bytes[TIERS], counts[TIERS];
};

struct counted_heap {
    uint64_t refresh_time; /* at which it was last there */
    uint64_t end;          /* of what has been counted for good */
    struct totals totals;
    bool has_freeable_code; /* It is then counted anew each time. */
};

void dotnet_open_tables(struct dotnet *dotnet)
{
    dotnet->heaps = ADDRESS_MAP(struct counted_heap);
    for (enum tier tier = 0; tier < TIER_PRECOMPILED; tier++)
        jittop_describe("code", dotnet_tier_names[tier], JITTOP_BYTES, tier_helps[tier]);
    jittop_describe("counters", COLLECTIONS, JITTOP_COUNT,
                    "Garbage collections of any generation.");
    jittop_note(
        "exits",
        ".NET's code has no exits: it checks its guesses itself, and is never deoptimised.");
}

static void count(const struct layout *layout, const struct code *code, struct totals *totals)
{
    enum tier tier = code_tier(layout, code);
    totals->bytes[tier] += code->span.end - code->span.start;
    totals->counts[tier]++;
}

static void add(struct totals *sum, const struct totals *part)
{
    for (enum tier tier = 0; tier < TIERS; tier++) {
        sum->bytes[tier] += part->bytes[tier];
        sum->counts[tier] += part->counts[tier];
    }
}

/* The last few methods may be still in the making, and are counted again next time. */
static void count_heap(const struct layout *layout, const struct section *section,
                       struct counted_heap *counted, struct totals *sum, size_t *allowance)
{
    enum { UNSETTLED_BYTES = 16384 };
    struct code_heap heap;
    struct code code;
    if (!target_read(layout->target, section->heap, &heap, sizeof heap) ||
        heap.used.end - heap.base > LARGEST_HEAP)
        return;
    if (counted->has_freeable_code)
        *counted = (struct counted_heap){counted->refresh_time, .has_freeable_code = true};
    uint64_t first = larger(counted->end, heap.base);
    for (; first < heap.used.end && *allowance; first += BYTES_FOR_A_WORD_OF_STARTS) {
        uint32_t word =
            target_u32(layout->target, heap.starts + (first - heap.base) /
                                                         BYTES_FOR_A_WORD_OF_STARTS * sizeof word);
        bool is_settled = first + UNSETTLED_BYTES < heap.used.end;
        --*allowance;
        for (unsigned part = 0; word && part < 8; part++) {
            uint64_t start = first + (uint64_t)start_in_word(word, part);
            if (start_in_word(word, part) < 0 ||
                !code_starting_at(layout, section, start, start, &code))
                continue;
            count(layout, &code, is_settled ? &counted->totals : sum);
            counted->has_freeable_code |= section->flags & SECTION_IS_COLLECTIBLE;
        }
        counted->end = is_settled ? first + BYTES_FOR_A_WORD_OF_STARTS : counted->end;
    }
    add(sum, &counted->totals);
}

static bool is_still_there(void *now, uint64_t start, void *heap)
{
    (void)start;
    return ((const struct counted_heap *)heap)->refresh_time == *(const uint64_t *)now;
}

void dotnet_refresh_tables(struct dotnet *dotnet)
{
    const struct layout *layout = &dotnet->layout;
    struct totals sum = {0};
    struct section section;
    size_t mapping_count, allowance = MOST_WORDS_AT_ONCE;
    uint64_t now = probe_now();
    if (layout->collections && !target_has_ended(layout->target))
        jittop_set(jittop_counter(COLLECTIONS), dotnet->collecting.count);
    target_doubt_mappings(layout->target);
    const struct mapping *mappings = target_mappings(layout->target, &mapping_count);
    for (size_t i = 0; i < mapping_count && dotnet->heaps.count < MOST_HEAPS; i++) {
        if (!mappings[i].is_generated ||
            !dotnet_section_at(layout, mappings[i].span.end - 1, &section) || !section.heap)
            continue;
        struct counted_heap *counted = address_map_add(&dotnet->heaps, section.span.start);
        if (counted->refresh_time == now)
            continue;
        counted->refresh_time = now;
        count_heap(layout, &section, counted, &sum, &allowance);
    }
    address_map_filter(&dotnet->heaps, is_still_there, &now);
    if (!allowance || target_has_ended(layout->target))
        return;
    for (enum tier tier = 0; tier < TIER_DYNAMIC; tier++)
        if (sum.counts[tier])
            jittop_code_set(dotnet_tier_names[tier], sum.bytes[tier], sum.counts[tier]);
    if (sum.counts[TIER_DYNAMIC])
        jittop_set(jittop_code_gauge(dotnet_tier_names[TIER_DYNAMIC]),
                   (int64_t)sum.bytes[TIER_DYNAMIC]);
}
