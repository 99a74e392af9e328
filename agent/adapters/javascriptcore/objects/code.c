#include "code.h"

#include <stdlib.h>

enum { MOST_POSITIONS = 1 << 17 };

bool jsc_code_read(const struct jsc_memory *memory, uint64_t block, struct jsc_code *code)
{
    *code = (struct jsc_code){0};
    if (!jsc_block_read(memory, block, &code->block))
        return false;
    uint64_t jit_code = code->block.jit_code;
    code->type = (enum jit_type)jsc_u8(memory, jit_code + JIT_CODE_TYPE);
    if (code->type < BASELINE_CODE || code->type > FTL_CODE)
        return code->type == LLINT_CODE;

    uint64_t field = code->type == FTL_CODE ? memory->release.ftl_memory : JIT_CODE_MEMORY;
    code->span = jsc_memory_span(memory, jsc_u64(memory, jit_code + field));
    return span_has(code->span, jsc_u64(memory, jit_code + JIT_CODE_ENTRY));
}

struct span jsc_memory_span(const struct jsc_memory *memory, uint64_t handle)
{
    uint64_t start = jsc_u64(memory, handle + MEMORY_START);
    return (struct span){start, start + jsc_u32(memory, handle + MEMORY_BYTES)};
}

const char *jsc_tier_name(enum jit_type type)
{
    static const char *const names[] = {"LLInt", "Baseline", "DFG", "FTL"};
    return names[type - LLINT_CODE];
}

/* ---- Remembering code ---------------------------------------------------------------------- */

static uint64_t stamp_code(void *data, uint64_t key)
{
    struct jsc_block block;
    if (!jsc_block_read(&((struct jsc_vm *)data)->memory, key, &block))
        return 0;
    return hash_number(jsc_block_identity(&block), block.jit_code);
}

static bool fill_code(void *data, uint64_t key, void *value)
{
    struct jsc_vm *vm = data;
    struct jsc_code *code = value;
    const struct jsc_code *before = cache_peek(vm->codes, key);
    if (!jsc_code_read(&vm->memory, key, code))
        return false;
    code->is_successor = before && (before->is_successor || jsc_block_identity(&before->block) !=
                                                                jsc_block_identity(&code->block));
    return true;
}

const struct cache_type jsc_code_cache = {sizeof(struct jsc_code), stamp_code, fill_code};

/* A block knows its age only to a tick. That decides where another has had its address. */
struct jsc_code *jsc_code_at(struct jsc_vm *vm, uint64_t block, uint64_t time)
{
    struct jsc_code *code = block && block % 8 == 0 ? cache_get(vm->codes, block) : NULL;
    if (!code || code->block.created * 1e9 > (double)time)
        return NULL;
    return !code->is_successor || jsc_block_existed(&code->block, time) ? code : NULL;
}

/* ---- Maps from addresses ------------------------------------------------------------------- */

/* The map is the address of each instruction's code, in order, and then each one's index. The slow
 * paths follow the last instruction, which therefore has no known end. */
static void read_baseline_map(const struct jsc_memory *memory, const struct jsc_code *code,
                              jsc_positions *found)
{
    uint64_t start = jsc_u64(memory, code->block.jit_code + BASELINE_LABELS);
    uint64_t count = jsc_u32(memory, code->block.jit_code + BASELINE_LABEL_COUNT);
    struct jsc_cursor labels = {.memory = memory, .next = start, .end = start + 8 * count};
    struct jsc_cursor indexes = {.memory = memory, .next = labels.end, .end = start + 12 * count};
    while (found->count < smaller(count, MOST_POSITIONS)) {
        struct jsc_position position = {.address = jsc_cursor_take(&labels, 8)};
        position.origin.bytecode = jsc_cursor_take(&indexes, 4) >> BYTECODE_INDEX_SHIFT;
        if (!span_has(code->span, position.address) || indexes.has_failed)
            return;
        PUSH(*found) = position;
    }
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

static void read_optimised_map(const struct jsc_memory *memory, const struct jsc_code *code,
                               jsc_positions *found)
{
    uint64_t field = code->type == FTL_CODE ? FTL_ADDRESS_MAP : DFG_ADDRESS_MAP;
    uint64_t pointer = jsc_u64(memory, code->block.jit_code + field);
    struct address_streams map;
    if (!pointer || !memory->read(memory->data, pointer, &map, sizeof map) ||
        !span_has(code->span, map.first_address))
        return;

    struct jsc_cursor addresses = {
        .memory = memory, .next = map.addresses, .end = map.addresses + map.addresses_size};
    struct jsc_cursor origins = {
        .memory = memory, .next = map.origins, .end = map.origins + map.origins_size};
    for (struct jsc_position next = {0}; found->count < MOST_POSITIONS;) {
        next.address += take_difference(&addresses, false);
        next.origin.bytecode += take_difference(&origins, true);
        next.origin.inlined = jsc_cursor_take(&origins, 1) ? jsc_cursor_take(&origins, 8) : 0;
        if (addresses.has_failed || origins.has_failed || !span_has(code->span, next.address))
            return;
        PUSH(*found) = next;
    }
}

struct jsc_map jsc_map_keep(struct jsc_vm *vm, jsc_positions positions)
{
    struct jsc_map map = {store_allocate(vm->store, positions.count, sizeof *positions.items), 0,
                          true};
    for (; map.items && map.count < positions.count; map.count++)
        map.items[map.count] = positions.items[map.count];
    free(positions.items);
    return map;
}

size_t jsc_map_search(const struct jsc_map *map, uint64_t address)
{
    size_t after = 0;
    for (size_t end = map->count; after < end;) {
        size_t middle = (after + end) / 2;
        if (map->items[middle].address <= address)
            after = middle + 1;
        else
            end = middle;
    }
    return after;
}

size_t jsc_code_positions(struct jsc_vm *vm, struct jsc_code *code)
{
    if (!code->positions.is_read && code->type >= BASELINE_CODE) {
        jsc_positions found = {0};
        (code->type == BASELINE_CODE ? read_baseline_map : read_optimised_map)(&vm->memory, code,
                                                                               &found);
        if (found.count)
            found.items[found.count - 1].origin = JSC_NO_ORIGIN;
        code->positions = jsc_map_keep(vm, found);
    }
    return code->positions.count;
}

struct jsc_origin jsc_origin_of_address(struct jsc_vm *vm, struct jsc_code *code, uint64_t address)
{
    size_t after = jsc_code_positions(vm, code) ? jsc_map_search(&code->positions, address) : 0;
    return after ? code->positions.items[after - 1].origin : JSC_NO_ORIGIN;
}

/* ---- Origins ------------------------------------------------------------------------------- */

/* A CodeOrigin is a pointer with an index in its top bits, or else it points to the two. */
struct jsc_origin jsc_origin_read(const struct jsc_memory *memory, uint64_t address)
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

struct jsc_origin jsc_origin_of_call_site(const struct jsc_memory *memory,
                                          const struct jsc_code *code, uint32_t call_site)
{
    if (code->type < DFG_CODE)
        return (struct jsc_origin){.bytecode = call_site};
    uint64_t field = code->type == FTL_CODE ? FTL_ORIGINS : DFG_ORIGINS;
    uint64_t vector = jsc_u64(memory, code->block.jit_code + field) + ORIGINS_VECTOR;
    if (call_site >= jsc_u32(memory, vector + VECTOR_COUNT))
        return JSC_NO_ORIGIN;
    return jsc_origin_read(memory,
                           jsc_u64(memory, vector + VECTOR_ITEMS) + 8 * (uint64_t)call_site);
}
