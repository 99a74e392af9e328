#include "tiers.h"

struct known_place {
    struct code_place place;
    bool leaves;
    uint64_t iseq_stamp, pc; /* what its block has added, for the iseq that was last asked about */
};

/* Only code GC gives an address to other code. */
static uint64_t stamp_place(void *data, uint64_t key)
{
    (void)key;
    const struct places *places = data;
    return 1 + places->jit->code_collections;
}

static bool fill_place(void *data, uint64_t key, void *value)
{
    const struct places *places = data;
    *(struct known_place *)value = (struct known_place){
        .place = ruby_code_place(places->ruby, places->jit->jit, key / 2, key % 2),
        .leaves = ruby_code_leaves(places->ruby, key / 2)};
    return true;
}

void ruby_places_open(struct places *places, const struct ruby *ruby, const struct jit_state *jit)
{
    static const struct cache_type type = {sizeof(struct known_place), stamp_place, fill_place};
    static const struct cache_type tier = {sizeof(enum tier), .fill = ruby_leave_zeroed};
    *places = (struct places){ruby, jit, cache_open(ruby->store, &type, places),
                              cache_open(ruby->store, &tier, NULL)};
}

static uint64_t key_of(uint64_t address, bool is_caller)
{
    return 2 * address + is_caller;
}

struct code_place ruby_place_at(struct places *places, const struct native_frame *frame)
{
    const struct known_place *known =
        cache_get(places->known, key_of(frame->registers[PC], frame->is_caller));
    return known ? known->place : (struct code_place){0};
}

struct search {
    uint64_t address;
    struct block found;
};

static bool is_elsewhere(void *data, struct block block)
{
    struct search *search = data;
    if (span_has(block.code, search->address))
        search->found = block;
    return !search->found.code.start;
}

uint64_t ruby_pc_in(struct places *places, const struct native_frame *frame,
                    const struct iseq *iseq)
{
    struct known_place *known =
        cache_get(places->known, key_of(frame->registers[PC], frame->is_caller));
    if (!known || known->iseq_stamp == iseq->age.stamp)
        return known ? known->pc : 0;

    struct search search = {.address = frame_address(frame)};
    if (places->jit->jit == &ruby_yjit)
        ruby_each_block(places->ruby, iseq, places->jit->memory.start, is_elsewhere, &search);
    known->iseq_stamp = iseq->age.stamp;
    known->pc = search.found.code.start
                    ? ruby_pc_within(search.found, known->place, frame->is_caller)
                : ruby_iseq_has(iseq, known->place.pc) ? known->place.pc
                                                       : 0;
    return known->pc;
}

/* ---- Callers ------------------------------------------------------------------------------- */

static const struct known_place *return_place(struct places *places, uint64_t address)
{
    if (cache_peek(places->known, key_of(address, true)))
        return cache_get(places->known, key_of(address, true));
    const struct mapping *mapping = target_mapping_at(places->ruby->target, address);
    return mapping && mapping->is_generated ? cache_get(places->known, key_of(address, true))
                                            : NULL;
}

static void scan_native_stack(struct callers *callers)
{
    const struct sample *sample = callers->view.sample;
    struct span generated = callers->places->jit->generated;
    uint64_t copy_end = sample->registers[SP] + sample->stack_size;
    uint64_t start = callers->native.start, end = smaller(callers->native.end, copy_end);
    const uint8_t *bytes = start < end ? sample_bytes(sample, start, end - start) : NULL;
    for (size_t i = 0; bytes && i + 8 <= end - start && callers->count < MOST_RETURNS; i += 8) {
        uint64_t word;
        memcpy(&word, bytes + i, sizeof word);
        const struct known_place *known =
            span_has(generated, word) ? return_place(callers->places, word) : NULL;
        if (known && known->place.is_stored)
            callers->returns[callers->count++] = known->place.pc;
    }
    callers->has_all_returns = bytes && end == callers->native.end && callers->count < MOST_RETURNS;
    callers->has_scanned = true;
}

static bool has_native_return(struct callers *callers, uint64_t pc)
{
    if (!callers->has_scanned)
        scan_native_stack(callers);
    for (size_t i = callers->next; i < callers->count; i++) {
        if (callers->returns[i] == pc - 8) {
            callers->next = i + 1;
            return true;
        }
    }
    return false;
}

/* YJIT keeps a frame's way back in its last word, which the interpreter sets to 0. A frame that has
 * left by a side exit still has it. */
static enum tier tier_under_yjit(struct callers *callers, const struct frame *frame)
{
    if (callers->has_callee && callers->is_callee_compiled) {
        const struct known_place *place = return_place(callers->places, callers->callee_return);
        if (place && !place->leaves)
            return TIER_COMPILED;
    }
    if (has_native_return(callers, frame->pc))
        return TIER_COMPILED;
    uint64_t flags;
    bool is_resumed_by_interpreter =
        callers->has_callee &&
        ruby_view_read(callers->view, callers->callee_env, &flags, sizeof flags) &&
        !(flags & ENV_IS_CALLED_FROM_C);
    return callers->has_all_returns || is_resumed_by_interpreter ? TIER_INTERPRETED : TIER_UNKNOWN;
}

/* ZJIT makes every call a native one, and marks no frame. */
static enum tier tier_under_zjit(struct callers *callers, const struct frame *frame)
{
    if (has_native_return(callers, frame->pc))
        return TIER_COMPILED;
    return callers->has_all_returns ? TIER_INTERPRETED : TIER_UNKNOWN;
}

/* Where the copy of the native stack ends too soon, a call has the tier that it last had. Failing
 * that, a frame that has entered YJIT's code is taken to be there still, as nearly all are. */
static enum tier tier_of_caller(struct callers *callers, const struct frame *frame,
                                uint64_t way_back)
{
    const struct jit *jit = callers->places->jit->jit;
    if (!jit || (jit == &ruby_yjit && !way_back))
        return TIER_INTERPRETED;
    enum tier tier =
        jit == &ruby_yjit ? tier_under_yjit(callers, frame) : tier_under_zjit(callers, frame);
    enum tier *last = cache_get(callers->places->tiers, frame->pc);
    if (last && tier != TIER_UNKNOWN)
        *last = tier;
    tier = last ? *last : tier;
    return tier == TIER_UNKNOWN && way_back ? TIER_COMPILED : tier;
}

enum tier ruby_next_tier(struct callers *callers, uint64_t address, const struct frame *frame,
                         const struct iseq *iseq, enum tier known)
{
    const struct jit *jit = callers->places->jit->jit;
    uint64_t way_back = 0;
    if (jit == &ruby_yjit && iseq)
        ruby_view_read(callers->view, address + callers->view.ruby->layout->frame_size - 8,
                       &way_back, 8);
    if (iseq && known == TIER_UNKNOWN)
        known = tier_of_caller(callers, frame, way_back);
    callers->has_callee = iseq != NULL;
    callers->is_callee_compiled = known == TIER_COMPILED;
    callers->callee_env = frame->env;
    callers->callee_return = way_back;
    return known;
}
