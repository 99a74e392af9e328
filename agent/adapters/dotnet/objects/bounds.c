#include "agent/adapters/dotnet/objects/bounds.h"

#include "proto/protocol.h"

enum { HAS_PATCHPOINTS = 1, HAS_INLINING = 2, MOST_BOUNDS = 16384, SOURCE_KIND_BITS = 2 };

/* Bits are taken from each byte's low end. */
struct bits {
    struct target *target;
    uint64_t start, taken;
};

static uint32_t take_bits(struct bits *bits, uint32_t count)
{
    uint64_t word = 0;
    count = (uint32_t)smaller(count, 32);
    target_read(bits->target, bits->start + bits->taken / 8, &word,
                (bits->taken % 8 + count + 7) / 8);
    word = word >> bits->taken % 8 & ((UINT64_C(1) << count) - 1);
    bits->taken += count;
    return (uint32_t)word;
}

/* A nibble has three bits of a number, the highest first, and a flag that more follow. */
static uint32_t take_number(struct bits *bits)
{
    uint32_t number = 0, nibble = 8;
    for (int i = 0; i < 11 && nibble & 8; i++)
        number = number << 3 | ((nibble = take_bits(bits, 4)) & 7);
    return number;
}

static void skip_to_byte(struct bits *bits)
{
    bits->taken = (bits->taken + 7) / 8 * 8;
}

struct bounds bounds_of(const struct layout *layout, const struct code *code)
{
    const struct release *release = layout->release;
    struct target *target = layout->target;
    uint8_t flags = target_u8(target, code->debug_info);
    struct bits bits = {target, code->debug_info + 1, 0};
    if (flags & HAS_PATCHPOINTS)
        bits.start +=
            release->patchpoint_size +
            sizeof(uint32_t) * target_u32(target, bits.start + release->patchpoint_locals);
    if (flags & HAS_INLINING)
        bits.start += sizeof(uint32_t) + target_u32(target, bits.start);
    if (!code->debug_info || !take_number(&bits))
        return (struct bounds){0};
    take_number(&bits); /* the size of what follows the bounds */
    skip_to_byte(&bits);

    size_t count = smaller(take_number(&bits), MOST_BOUNDS);
    uint32_t offset_bits = release->packs_bounds ? take_number(&bits) + 1 : 0;
    uint32_t il_bits = release->packs_bounds ? take_number(&bits) + 1 : 0, offset = 0;
    struct bounds bounds = {store_allocate(target_store(target), count, sizeof *bounds.items), 0};
    if (release->packs_bounds)
        skip_to_byte(&bits);
    while (bounds.items && bounds.count < count) {
        if (release->packs_bounds)
            take_bits(&bits, SOURCE_KIND_BITS);
        offset += release->packs_bounds ? take_bits(&bits, offset_bits) : take_number(&bits);
        uint32_t il_offset = release->packs_bounds ? take_bits(&bits, il_bits) : take_number(&bits);
        if (!release->packs_bounds)
            take_number(&bits);
        if (offset > code->span.end - code->span.start)
            return (struct bounds){0};
        bounds.items[bounds.count++] =
            (struct bound){offset, (int32_t)(il_offset + (uint32_t)IL_EPILOGUE)};
    }
    return bounds;
}

int32_t bounds_il_offset(const struct bounds *bounds, uint64_t offset)
{
    int32_t il_offset = IL_UNKNOWN;
    bool is_in_prologue = false;
    for (size_t i = 0; i < bounds->count && bounds->items[i].offset <= offset; i++) {
        is_in_prologue = bounds->items[i].il_offset == IL_PROLOGUE;
        il_offset = bounds->items[i].il_offset >= 0 ? bounds->items[i].il_offset : il_offset;
    }
    return is_in_prologue && il_offset < 0 && bounds->count > 1 ? 0 : il_offset;
}
