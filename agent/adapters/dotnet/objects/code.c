#include "agent/adapters/dotnet/objects/code.h"

#include "agent/adapters/dotnet/objects/methods.h"
#include "proto/protocol.h"

const char *const dotnet_tier_names[TIERS] = {
    "Tier0",   "Tier1",   "Tier1 OSR", "FullOpts", "Tier0 instrumented", "Tier1 instrumented",
    "MinOpts", "dynamic", "ReadyToRun"};

enum {
    MAP_LEVELS = 5,
    MAP_TOP_SHIFT = 49,
    LONGEST_CHAIN = 64,
    LARGEST_METHOD = 1 << 20,
    MOST_PARTS = 512,
    SMALLEST_HEADER_ADDRESS = 16, /* A stub has its kind in that place. */

    PRECOMPILED_FUNCTIONS = 80,
    PRECOMPILED_FUNCTION_COUNT = 88,

    METHOD_CODE_DATA = 8,
    METHOD_MAY_BE_TIERED = 0x8000,
    DOMAIN_SLOT = 21,
    DOMAIN_VERSIONS = 2520,
    VERSIONS_FIRST = 16
};

struct fragment {
    uint64_t next;
    struct span span;
    uint64_t section;
};

struct header {
    uint64_t debug_info, handlers, gc_info, method;
    uint32_t part_count;
};

enum { HEADER_PARTS = 36 };

/* Its numbers are offsets from the start of a section. */
struct part {
    uint32_t start, end, unwind_codes;
};

struct version {
    uint64_t code, method, il_version, next;
    uint32_t id, tier;
};

/* The map has five levels of 256 pointers, whose lowest bit is a flag. */
bool dotnet_section_at(const struct layout *layout, uint64_t address, struct section *section)
{
    struct target *target = layout->target;
    struct fragment fragment = {.next = layout->release ? dotnet_layout_global(layout, 0) : 0};
    for (unsigned level = 0; level < MAP_LEVELS && fragment.next; level++)
        fragment.next =
            target_u64(target,
                       fragment.next +
                           sizeof address * (uint8_t)(address >> (MAP_TOP_SHIFT - 8 * level))) &
            ~UINT64_C(1);
    for (size_t i = 0; i < LONGEST_CHAIN && target_read(target, fragment.next & ~UINT64_C(1),
                                                        &fragment, sizeof fragment);
         i++)
        if (span_has(fragment.span, address))
            return target_read(target, fragment.section, section, sizeof *section);
    return false;
}

/* From .NET 10 on, a word within a large method holds that method's offset instead of nibbles. */
static bool is_offset(uint32_t word)
{
    return word % 16 > 8;
}

int start_in_word(uint32_t word, unsigned part)
{
    unsigned nibble = is_offset(word) ? 0 : word >> (28 - 4 * part) & 15;
    return nibble ? (int)(32 * part + 4 * (nibble - 1)) : -1;
}

static uint64_t start_before(struct target *target, const struct code_heap *heap, uint64_t address)
{
    uint64_t index = (address - heap->base) / BYTES_FOR_A_WORD_OF_STARTS;
    for (uint64_t back = 0; back <= smaller(index, LARGEST_METHOD / BYTES_FOR_A_WORD_OF_STARTS);
         back++) {
        uint32_t word = target_u32(target, heap->starts + (index - back) * sizeof word);
        uint64_t first = heap->base + (index - back) * BYTES_FOR_A_WORD_OF_STARTS;
        if (is_offset(word))
            return heap->base + word / 16 * 16 + 4 * (uint64_t)(word % 16 - 9);
        for (unsigned part = 8; word && part-- > 0;)
            if (start_in_word(word, part) >= 0 &&
                first + (uint64_t)start_in_word(word, part) <= address)
                return first + (uint64_t)start_in_word(word, part);
    }
    return 0;
}

static struct part part_at(struct target *target, uint64_t parts, size_t index)
{
    struct part part;
    target_read(target, parts + index * sizeof part, &part, sizeof part);
    return part;
}

bool code_starting_at(const struct layout *layout, const struct section *section, uint64_t start,
                      uint64_t address, struct code *code)
{
    struct target *target = layout->target;
    uint64_t place = target_u64(target, start - sizeof place), base = section->span.start;
    struct header header;
    if (place < SMALLEST_HEADER_ADDRESS || !target_read(target, place, &header, sizeof header))
        return false;
    *code = (struct code){{start, start},
                          header.method,
                          header.debug_info,
                          .may_be_freed = section->flags & SECTION_IS_COLLECTIBLE ||
                                          method_is_dynamic(layout, header.method)};
    for (size_t i = 0; i < smaller(header.part_count, MOST_PARTS); i++) {
        struct part part = part_at(target, place + HEADER_PARTS, i);
        code->span.end = larger(code->span.end, base + part.end);
        if (span_has((struct span){base + part.start, base + part.end}, address)) {
            code->part_start = base + part.start;
            code->unwind_codes = base + part.unwind_codes;
        }
    }
    return code->unwind_codes && base + part_at(target, place + HEADER_PARTS, 0).start == start &&
           code->span.end - start <= LARGEST_METHOD;
}

/* The runtime notes each precompiled method that it starts to use, in a hash table of buckets with
 * four keys and four values. The first bucket holds their number. */
static uint64_t method_of_entry(struct target *target, uint64_t buckets, uint64_t entry)
{
    struct {
        uint64_t keys[4], values[4];
    } bucket;
    uint32_t count = target_u32(target, buckets), seed = (uint32_t)(entry >> 2);
    for (size_t i = 0; count > 1 && i < smaller(count, LONGEST_CHAIN);
         i++, seed += 1 + ((uint32_t)(entry >> 5) + 1) % (count - 1)) {
        target_read(target, buckets + (1 + (uint64_t)seed % count) * sizeof bucket, &bucket,
                    sizeof bucket);
        for (size_t slot = 0; slot < COUNT_OF(bucket.keys); slot++)
            if (bucket.keys[slot] == entry)
                return bucket.values[slot] << 1;
        if (!(bucket.values[0] >> 63)) /* No other key has had to go past this bucket. */
            break;
    }
    return 0;
}

/* A method's handlers follow it, and are not in the hash table. */
static bool precompiled_code_at(const struct layout *layout, const struct section *section,
                                uint64_t address, struct code *code)
{
    struct target *target = layout->target;
    uint64_t info =
        target_u64(target, section->precompiled_module + layout->release->module_precompiled);
    uint64_t parts = target_u64(target, info + PRECOMPILED_FUNCTIONS), base = section->span.start;
    size_t after = 0;
    for (size_t end = target_u32(target, info + PRECOMPILED_FUNCTION_COUNT); after < end;) {
        size_t middle = after + (end - after) / 2;
        if (base + part_at(target, parts, middle).start <= address)
            after = middle + 1;
        else
            end = middle;
    }
    struct part part = part_at(target, parts, after - 1);
    *code = (struct code){.span.end = base + part.end,
                          .is_precompiled = true,
                          .may_be_freed = section->flags & SECTION_IS_COLLECTIBLE,
                          .part_start = base + part.start,
                          .unwind_codes = base + part.unwind_codes};
    for (size_t back = 1;
         !code->method && address < code->span.end && back <= smaller(after, LONGEST_CHAIN);
         back++) {
        code->span.start = base + part_at(target, parts, after - back).start;
        code->method = method_of_entry(
            target, target_u64(target, info + layout->release->entry_points), code->span.start);
        if (back < after && base + part_at(target, parts, after - back - 1).end != code->span.start)
            break;
    }
    return code->method != 0;
}

bool dotnet_code_at(const struct layout *layout, uint64_t address, struct code *code)
{
    struct section section;
    struct code_heap heap;
    if (!dotnet_section_at(layout, address, &section))
        return false;
    if (section.precompiled_module)
        return precompiled_code_at(layout, &section, address, code);
    return target_read(layout->target, section.heap, &heap, sizeof heap) &&
           span_has(heap.used, address) &&
           code_starting_at(layout, &section, start_before(layout->target, &heap, address), address,
                            code);
}

bool code_is_stub(const struct layout *layout, uint64_t address)
{
    struct section section;
    struct code_heap heap;
    if (!dotnet_section_at(layout, address, &section) ||
        !target_read(layout->target, section.heap, &heap, sizeof heap))
        return true;
    uint64_t start =
        span_has(heap.used, address) ? start_before(layout->target, &heap, address) : 0;
    return start && target_u64(layout->target, start - sizeof start) < SMALLEST_HEADER_ADDRESS;
}

/* Gives the state that lists a method's later versions, or 0. */
static uint64_t versions_of(const struct layout *layout, uint64_t method)
{
    struct target *target = layout->target;
    if (!layout->release->has_old_types)
        return target_u64(target, target_u64(target, method + METHOD_CODE_DATA));
    uint64_t table =
        target_u64(target, dotnet_layout_global(layout, DOMAIN_SLOT)) + DOMAIN_VERSIONS;
    uint32_t size = target_u32(target, table + sizeof table), hash = (uint32_t)method;
    for (uint64_t i = 0; size > 1 && i < LONGEST_CHAIN; i++) {
        uint64_t state = target_u64(target, target_u64(target, table) +
                                                (hash % size + i * (hash % (size - 1) + 1)) % size *
                                                    sizeof state);
        if (!state || target_u64(target, state) == method)
            return state;
    }
    return 0;
}

enum tier code_tier(const struct layout *layout, const struct code *code)
{
    struct target *target = layout->target;
    if (code->is_precompiled)
        return TIER_PRECOMPILED;
    if (method_is_dynamic(layout, code->method))
        return TIER_DYNAMIC;
    if (layout->is_optimising_off || method_is_of_debug_build(layout, code->method))
        return TIER_MINIMAL;
    struct version version = {
        .next = target_u64(target, versions_of(layout, code->method) + VERSIONS_FIRST)};
    for (size_t i = 0;
         i < LONGEST_CHAIN && target_read(target, version.next, &version, sizeof version); i++)
        if (version.code == code->span.start && version.tier <= TIER_1_INSTRUMENTED)
            return (enum tier)version.tier;
    return target_u16(target, code->method) & METHOD_MAY_BE_TIERED ? TIER_0 : TIER_FULL;
}
