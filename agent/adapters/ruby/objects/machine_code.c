#include "machine_code.h"

enum { MOST_STEPS = 200, MOST_EXIT_STEPS = 60, MOST_BYTES_BACK = 320 };

/* Follows machine code, one instruction at a time. */
struct cursor {
    struct target *target;
    uint64_t address;
    struct x86_instruction last;
    uint64_t stored_pc; /* by the last instruction, or 0 */
    bool *is_counting;
};

static enum x86_kind step(struct cursor *cursor)
{
    uint8_t bytes[LONGEST_X86];
    struct x86_instruction before = cursor->last;
    if (!target_read(cursor->target, cursor->address, bytes, sizeof bytes))
        return X86_UNKNOWN;

    struct x86_instruction now = cursor->last = ruby_x86_decode(bytes, cursor->address);
    cursor->address = now.kind == X86_JUMP ? now.value : cursor->address + now.length;
    cursor->stored_pc = now.kind == X86_STORE_SMALL_PC ? now.value : 0;
    if (now.kind == X86_STORE_PC && before.kind == X86_LOAD_CONSTANT && before.reg == now.reg)
        cursor->stored_pc = before.value;
    *cursor->is_counting |= now.kind == X86_COUNT;
    return now.kind;
}

static bool ends_frame(enum x86_kind kind)
{
    return kind == X86_UNKNOWN || kind == X86_CHANGE_FRAME || kind == X86_JUMP_TO_RESULT ||
           kind == X86_LEAVE || kind == X86_RETURN;
}

/* A side exit stores the address of the instruction that it leaves to the interpreter. */
static uint64_t pc_of_exit(struct cursor cursor, uint64_t address)
{
    cursor.address = address;
    for (int i = 0; i < MOST_EXIT_STEPS; i++) {
        enum x86_kind kind = step(&cursor);
        if (cursor.stored_pc || ends_frame(kind))
            return cursor.stored_pc;
    }
    return 0;
}

/* Gives a program counter that the last instruction shows. Before a call the code stores the
 * address of the next instruction, as the interpreter does. */
static uint64_t pc_shown(const struct cursor *cursor)
{
    if (cursor->last.kind == X86_BRANCH)
        return pc_of_exit(*cursor, cursor->last.value);
    return cursor->stored_pc ? cursor->stored_pc - 8 : 0;
}

static uint64_t pc_ahead(struct cursor cursor, bool *is_stub)
{
    for (int i = 0; i < MOST_STEPS; i++) {
        enum x86_kind kind = step(&cursor);
        *is_stub = kind == X86_JUMP_TO_RESULT;
        if (ends_frame(kind))
            break;
        uint64_t pc = pc_shown(&cursor);
        if (pc)
            return pc;
    }
    return 0;
}

/* Gives the last program counter on a straight way from the cursor to `end`, or 0 if there is no
 * such way, as when the cursor is not at the start of an instruction. Past a change of frame, only
 * the rest of the call or return still belongs to the code before it. */
static uint64_t pc_on_the_way(struct cursor cursor, uint64_t end, bool is_finishing)
{
    uint64_t last = 0;
    while (cursor.address < end) {
        enum x86_kind kind = step(&cursor);
        if (kind == X86_JUMP || (ends_frame(kind) && !(is_finishing && kind == X86_CHANGE_FRAME)))
            return 0;
        uint64_t pc = pc_shown(&cursor);
        last = pc ? pc : last;
    }
    return cursor.address == end ? last : 0;
}

/* Code cannot be decoded backwards, so this tries each place that looks promising. */
static uint64_t pc_behind(struct cursor cursor, bool is_finishing)
{
    uint64_t end = cursor.address;
    uint8_t bytes[MOST_BYTES_BACK + LONGEST_X86];
    target_read(cursor.target, end - MOST_BYTES_BACK, bytes, sizeof bytes);
    for (size_t back = 1; back <= MOST_BYTES_BACK; back++) {
        const uint8_t *candidate = &bytes[MOST_BYTES_BACK - back];
        if (!ruby_x86_may_show_pc(candidate))
            continue;
        cursor.address = end - back;
        uint64_t pc = pc_on_the_way(cursor, end, is_finishing);
        if (pc)
            return pc;
    }
    return 0;
}

/* A call comes after the store that it needs, and other code before the check that it leads to.
 * ZJIT moves on to the frame of a callee before it makes the call. */
struct code_place ruby_code_place(const struct ruby *ruby, const struct jit *jit, uint64_t address,
                                  bool is_caller)
{
    struct code_place place = {0};
    bool ignored = false; /* A guess at where an instruction starts may see anything. */
    struct cursor ahead = {ruby->target, address, .is_counting = &place.is_counting};
    struct cursor behind = {ruby->target, address, .is_counting = &ignored};

    place.earlier = pc_behind(behind, is_caller && jit == &ruby_zjit);
    place.is_stored = is_caller && place.earlier;
    place.pc = place.is_stored ? place.earlier : pc_ahead(ahead, &place.is_stub);
    if (!place.pc && !place.is_stub)
        place.pc = pc_behind(behind, true);
    return place;
}

/* YJIT calls a helper that cannot fail without a store. It begins a block to specialise the
 * instruction that needs one, so such a call belongs to the block's first. */
uint64_t ruby_pc_within(struct block block, struct code_place place, bool is_caller)
{
    if (!is_caller && span_has(block.bytecode, place.pc))
        return place.pc;
    return span_has(block.bytecode, place.earlier) ? place.earlier : block.bytecode.start;
}

bool ruby_code_leaves(const struct ruby *ruby, uint64_t address)
{
    enum { MOST_LEAVING_STEPS = 10 };
    struct cursor cursor = {ruby->target, address, .is_counting = &(bool){false}};
    enum x86_kind kind = X86_PLAIN;
    for (int i = 0; i < MOST_LEAVING_STEPS &&
                    (kind == X86_PLAIN || kind == X86_LOAD_CONSTANT || kind == X86_COUNT);
         i++)
        kind = step(&cursor);
    return kind == X86_RETURN;
}

/* Code that goes on to a call stores a program counter too, but an exit then returns. */
uint64_t ruby_pc_of_exit(const struct ruby *ruby, uint64_t address)
{
    struct cursor cursor = {ruby->target, address, .is_counting = &(bool){false}};
    uint64_t pc = 0;
    for (int i = 0; i < MOST_EXIT_STEPS; i++) {
        enum x86_kind kind = step(&cursor);
        pc = pc ? pc : cursor.stored_pc;
        if (ends_frame(kind) || kind == X86_BRANCH)
            return kind == X86_RETURN ? pc : 0;
    }
    return 0;
}
