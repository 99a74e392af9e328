#include "tiers.h"

struct known_place {
    struct code_place place;
    uint64_t iseq_stamp; /* of the iseq that was last asked about */
    struct position position;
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
    ((struct known_place *)value)->place =
        ruby_code_place(places->ruby, places->jit->jit, key / 2, key % 2);
    return true;
}

void ruby_places_open(struct places *places, const struct ruby *ruby, const struct jit_state *jit)
{
    static const struct cache_type type = {sizeof(struct known_place), stamp_place, fill_place};
    *places = (struct places){ruby, jit, .known = cache_open(ruby->store, &type, places)};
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

struct position ruby_position_at(struct places *places, const struct native_frame *frame,
                                 const struct iseq *iseq)
{
    struct known_place *known =
        cache_get(places->known, key_of(frame->registers[PC], frame->is_caller));
    if (!known || known->iseq_stamp == iseq->age.stamp)
        return known ? known->position : (struct position){0};

    struct search search = {.address = frame_address(frame)};
    if (places->jit->jit == &ruby_yjit && !known->place.is_exact && !known->place.is_stub &&
        !iseq->function->is_builtin && (known->place.pc || frame->is_caller))
        ruby_each_block(places->ruby, iseq, places->jit->memory.start, known->place.pc,
                        is_elsewhere, &search);
    known->iseq_stamp = iseq->age.stamp;
    return known->position = ruby_position_in(iseq, search.found, known->place, frame->is_caller);
}

/* ---- Callers ------------------------------------------------------------------------------- */

/* YJIT's code is not executable while it is being written, as it may have been when the mappings
 * were read. */
static const struct known_place *return_place(struct places *places, uint64_t address)
{
    const struct jit_memory *memory = &places->jit->memory;
    const struct mapping *mapping = target_mapping_at(places->ruby->target, address);
    bool is_code = span_has((struct span){memory->start, memory->end}, address) ||
                   (mapping && mapping->is_generated);
    return is_code ? cache_get(places->known, key_of(address, true)) : NULL;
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
        if (known && known->place.earlier)
            callers->returns[callers->count++] = known->place.pc;
    }
    callers->has_all_returns =
        bytes && generated.start && end == callers->native.end && callers->count < MOST_RETURNS;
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

/* The ways back to the interpreter are among the first code that YJIT writes to a half. */
static bool is_in_compiled_caller(struct places *places, uint64_t way_back)
{
    enum { FIRST_BYTES = 1024 };
    const struct jit_memory *memory = &places->jit->memory;
    uint64_t half =
        places->ruby->layout->release == 301 ? (memory->end - memory->start) / 2 : CODE_PAGE / 2;
    uint64_t offset = way_back - memory->start;
    if (way_back != places->way_out && (offset < FIRST_BYTES || offset - half < FIRST_BYTES) &&
        ruby_code_leaves(places->ruby, way_back))
        places->way_out = way_back;
    return memory->start && way_back && way_back != places->way_out;
}

/* YJIT keeps a frame's way back in its last word, which the interpreter sets to 0. A frame that has
 * left by a side exit still has it. YJIT pushes a C method's frame without touching that word. */
static enum tier tier_by_callee(const struct callers *callers)
{
    uint64_t flags;
    if (!callers->has_callee)
        return callers->callee_return ? TIER_COMPILED : TIER_UNKNOWN;
    if (is_in_compiled_caller(callers->places, callers->callee_return))
        return callers->callee_tier; /* A side exit leaves the caller's code too. */
    return ruby_view_read(callers->view, callers->callee_env, &flags, sizeof flags) &&
                   !(flags & ENV_IS_CALLED_FROM_C)
               ? TIER_INTERPRETED
               : TIER_UNKNOWN;
}

/* ZJIT makes every call a native one, and marks no frame. */
static enum tier tier_of_caller(struct callers *callers, const struct frame *frame,
                                uint64_t way_back)
{
    const struct jit *jit = callers->places->jit->jit;
    if (!jit || (jit == &ruby_yjit && !way_back))
        return TIER_INTERPRETED;
    enum tier tier = jit == &ruby_yjit ? tier_by_callee(callers) : TIER_UNKNOWN;
    if (tier != TIER_UNKNOWN && callers->has_callee)
        return tier;
    if (has_native_return(callers, frame->pc))
        return TIER_COMPILED;
    return tier == TIER_UNKNOWN && callers->has_all_returns ? TIER_INTERPRETED : tier;
}

enum tier ruby_next_tier(struct callers *callers, uint64_t address, const struct frame *frame,
                         const struct iseq *iseq, enum tier known)
{
    const struct jit *jit = callers->places->jit->jit;
    uint64_t way_back = 0;
    if (jit == &ruby_yjit)
        ruby_view_read(callers->view, address + callers->view.ruby->layout->frame_size - 8,
                       &way_back, 8);
    if (iseq && known == TIER_UNKNOWN)
        known = tier_of_caller(callers, frame, way_back);
    callers->has_callee = frame->iseq != 0;
    callers->callee_tier = known;
    callers->callee_env = frame->env;
    callers->callee_return = way_back;
    return known;
}
