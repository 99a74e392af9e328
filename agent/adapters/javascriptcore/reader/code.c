#include "code.h"

enum { MOST_MAP_ENTRIES = 1 << 17 };

bool jsc_code_read(const struct jsc_memory *memory, uint64_t block, struct jsc_code *code)
{
    if (!jsc_block_read(memory, block, &code->block))
        return false;
    uint64_t jit_code = code->block.jit_code;
    code->type = (enum jit_type)jsc_u8(memory, jit_code + JIT_CODE_TYPE);
    code->span = (struct span){0};
    if (code->type < BASELINE_CODE || code->type > FTL_CODE)
        return code->type == LLINT_CODE;

    uint64_t field = code->type == FTL_CODE ? memory->release.ftl_memory : JIT_CODE_MEMORY;
    uint64_t handle = jsc_u64(memory, jit_code + field);
    uint64_t start = jsc_u64(memory, handle + MEMORY_START);
    code->span = (struct span){start, start + jsc_u32(memory, handle + MEMORY_BYTES)};
    return span_has(code->span, jsc_u64(memory, jit_code + JIT_CODE_ENTRY));
}

/* ---- Maps from addresses ------------------------------------------------------------------- */

/* The map is the address of each instruction's code, in order, and then each one's index. */
static bool search_baseline_map(const struct jsc_memory *memory, const struct jsc_code *code,
                                uint64_t address, struct jsc_origin *origin)
{
    uint64_t labels = jsc_u64(memory, code->block.jit_code + BASELINE_LABELS);
    uint64_t count = jsc_u32(memory, code->block.jit_code + BASELINE_LABEL_COUNT);
    uint64_t after = 0; /* becomes the number of labels that are not past the address */
    for (uint64_t end = count; after < end;) {
        uint64_t middle = (after + end) / 2;
        uint64_t label = jsc_u64(memory, labels + middle * sizeof label);
        if (!span_has(code->span, label))
            return false;
        if (label <= address)
            after = middle + 1;
        else
            end = middle;
    }
    if (after == 0 || after == count)
        return false;
    uint64_t index = labels + count * sizeof(uint64_t) + (after - 1) * sizeof(uint32_t);
    *origin = (struct jsc_origin){.bytecode = jsc_u32(memory, index) >> BYTECODE_INDEX_SHIFT};
    return true;
}

/* A PCToCodeOriginMap is two streams of differences, one of addresses and one of origins. */
struct address_streams {
    uint64_t addresses_size, origins_size, addresses, origins, first_address, last_address;
};

/* A difference is one byte, or a zero and then eight. */
static uint64_t take_difference(struct jsc_cursor *cursor, bool is_signed)
{
    uint64_t byte = jsc_cursor_take(cursor, 1);
    if (!byte)
        return jsc_cursor_take(cursor, sizeof(uint64_t));
    return is_signed && byte > INT8_MAX ? byte - 256 : byte;
}

static uint64_t optimised_map(const struct jsc_memory *memory, const struct jsc_code *code)
{
    uint64_t field = code->type == FTL_CODE ? FTL_ADDRESS_MAP : DFG_ADDRESS_MAP;
    return jsc_u64(memory, code->block.jit_code + field);
}

bool jsc_code_lacks_map(const struct jsc_memory *memory, const struct jsc_code *code)
{
    return code->type >= DFG_CODE && !optimised_map(memory, code);
}

static bool search_optimised_map(const struct jsc_memory *memory, const struct jsc_code *code,
                                 uint64_t address, struct jsc_origin *origin)
{
    uint64_t pointer = optimised_map(memory, code);
    struct address_streams map;
    if (!pointer || !memory->read(memory->data, pointer, &map, sizeof map) ||
        !span_has(code->span, map.first_address) || address < map.first_address ||
        address > map.last_address)
        return false;

    struct jsc_cursor addresses = {
        .memory = memory, .next = map.addresses, .end = map.addresses + map.addresses_size};
    struct jsc_cursor origins = {
        .memory = memory, .next = map.origins, .end = map.origins + map.origins_size};
    struct jsc_origin found = {0};
    uint64_t start = 0;
    for (size_t i = 0; i < MOST_MAP_ENTRIES && !addresses.has_failed && !origins.has_failed; i++) {
        start += take_difference(&addresses, false);
        if (start > address) {
            *origin = found;
            return i > 0;
        }
        found.bytecode += take_difference(&origins, true);
        found.inlined = jsc_cursor_take(&origins, 1) ? jsc_cursor_take(&origins, sizeof start) : 0;
    }
    return false;
}

bool jsc_origin_of_address(const struct jsc_memory *memory, const struct jsc_code *code,
                           uint64_t address, struct jsc_origin *origin)
{
    if (!span_has(code->span, address))
        return false;
    return code->type == BASELINE_CODE ? search_baseline_map(memory, code, address, origin)
                                       : search_optimised_map(memory, code, address, origin);
}

/* ---- Origins ------------------------------------------------------------------------------- */

/* A CodeOrigin is a pointer with an index in its top bits, or else it points to the two. */
static struct jsc_origin read_origin(const struct jsc_memory *memory, uint64_t address)
{
    enum { IS_POINTER_TO_BOTH = 1, HAS_NO_INDEX = 2, POINTER_BITS = 48 };
    uint64_t word = jsc_u64(memory, address), index = word >> POINTER_BITS;
    uint64_t pointer = word & ((UINT64_C(1) << POINTER_BITS) - 8);
    if (word & IS_POINTER_TO_BOTH) {
        index = jsc_u32(memory, pointer + sizeof pointer);
        pointer = jsc_u64(memory, pointer);
    }
    return (struct jsc_origin){
        word & HAS_NO_INDEX ? JSC_NO_BYTECODE : index >> BYTECODE_INDEX_SHIFT, pointer};
}

bool jsc_origin_of_call_site(const struct jsc_memory *memory, const struct jsc_code *code,
                             uint32_t call_site, struct jsc_origin *origin)
{
    if (code->type < DFG_CODE) {
        *origin = (struct jsc_origin){.bytecode = call_site};
        return true;
    }
    uint64_t field = code->type == FTL_CODE ? FTL_ORIGINS : DFG_ORIGINS;
    uint64_t vector = jsc_u64(memory, code->block.jit_code + field) + ORIGINS_VECTOR;
    if (call_site >= jsc_u32(memory, vector + VECTOR_COUNT))
        return false;
    *origin =
        read_origin(memory, jsc_u64(memory, vector + VECTOR_ITEMS) + call_site * sizeof vector);
    return true;
}

uint64_t jsc_origin_block(const struct jsc_memory *memory, const struct jsc_code *code,
                          struct jsc_origin origin)
{
    return origin.inlined ? jsc_u64(memory, origin.inlined + INLINED_BLOCK) : code->block.baseline;
}

struct jsc_origin jsc_origin_caller(const struct jsc_memory *memory, struct jsc_origin origin)
{
    return read_origin(memory, origin.inlined + INLINED_CALLER);
}
