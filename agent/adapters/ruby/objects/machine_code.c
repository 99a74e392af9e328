#include "machine_code.h"

enum { MOST_STEPS = 200, MOST_EXIT_STEPS = 120, MOST_BYTES_BACK = 320, MOST_TRIES = 4 };

/* Follows machine code, one instruction at a time. */
struct cursor {
    struct target *target;
    uint64_t address;
    struct x86_instruction last;
    uint64_t stored_pc; /* by the last instruction, or 0 */
    bool is_counting;   /* An instruction so far has shown stats mode. */
};

static enum x86_kind step(struct cursor *cursor)
{
    struct x86_instruction before = cursor->last;
    struct x86_instruction now = cursor->last = ruby_x86_decode(cursor->target, cursor->address);
    cursor->address = now.kind == X86_JUMP ? now.value : cursor->address + now.length;
    cursor->stored_pc = now.kind == X86_STORE_SMALL_PC ? now.value : 0;
    if (now.kind == X86_STORE_PC && before.kind == X86_LOAD_CONSTANT && before.reg == now.reg)
        cursor->stored_pc = before.value;
    cursor->is_counting |= now.kind == X86_COUNT;
    return now.kind;
}

static bool ends_frame(enum x86_kind kind)
{
    return kind == X86_UNKNOWN || kind == X86_CHANGE_FRAME || kind == X86_JUMP_TO_RESULT ||
           kind == X86_LEAVE || kind == X86_RETURN;
}

/* A side exit stores the address of the instruction that it leaves to the interpreter, and returns.
 */
static uint64_t pc_of_exit(struct cursor *from)
{
    struct cursor cursor = {from->target, .address = from->last.value};
    uint64_t pc = 0;
    for (int i = 0; i < MOST_EXIT_STEPS; i++) {
        enum x86_kind kind = step(&cursor);
        from->is_counting |= cursor.is_counting;
        pc = pc ? pc : cursor.stored_pc;
        if (ends_frame(kind) || kind == X86_BRANCH)
            return kind == X86_RETURN ? pc : 0;
    }
    return 0;
}

/* Gives a program counter that the last instruction shows. Before a call the code stores the
 * address of the next instruction, as the interpreter does. */
static uint64_t pc_shown(struct cursor *cursor)
{
    if (cursor->last.kind == X86_BRANCH)
        return pc_of_exit(cursor);
    return cursor->stored_pc ? cursor->stored_pc - 8 : 0;
}

static struct code_place place_ahead(struct cursor cursor)
{
    uint64_t pc = 0;
    for (int i = 0; i < MOST_STEPS && !pc && !ends_frame(step(&cursor)); i++)
        pc = pc_shown(&cursor);
    return (struct code_place){.pc = pc,
                               .is_stub = cursor.last.kind == X86_JUMP_TO_RESULT,
                               .is_counting = cursor.is_counting};
}

/* What the code has shown on a straight way so far. */
struct trail {
    uint64_t pc;
    bool is_stored;
    unsigned calls; /* since then */
};

/* Gives whether the last instruction shows a program counter. */
static bool extend(struct trail *trail, struct cursor *cursor)
{
    uint64_t pc = pc_shown(cursor);
    if (pc)
        *trail = (struct trail){pc, .is_stored = cursor->stored_pc};
    trail->calls += cursor->last.kind == X86_CALL;
    return pc;
}

/* There is no way from the cursor to `end` unless the cursor is at the start of an instruction.
 * Past a change of frame, only the rest of the call or return still belongs to the code before it.
 */
static struct trail trail_to(struct cursor cursor, uint64_t end, bool is_finishing)
{
    struct trail trail = {0};
    while (cursor.address < end) {
        enum x86_kind kind = step(&cursor);
        if (kind == X86_JUMP || (ends_frame(kind) && !(is_finishing && kind == X86_CHANGE_FRAME)))
            return (struct trail){0};
        extend(&trail, &cursor);
    }
    return cursor.address == end ? trail : (struct trail){0};
}

/* Code cannot be decoded backwards, so this tries the nearest places that look promising. */
static struct trail trail_behind(struct cursor cursor, bool is_finishing)
{
    uint64_t end = cursor.address;
    uint8_t bytes[MOST_BYTES_BACK + LONGEST_X86];
    struct trail trail = {0};
    target_read(cursor.target, end - MOST_BYTES_BACK, bytes, sizeof bytes);
    for (size_t back = 1, tries = 0; back <= MOST_BYTES_BACK && tries < MOST_TRIES && !trail.pc;
         back++) {
        if (!ruby_x86_may_show_pc(&bytes[MOST_BYTES_BACK - back]))
            continue;
        cursor.address = end - back;
        trail = trail_to(cursor, end, is_finishing);
        tries++;
    }
    return trail;
}

/* A call comes after the store that it needs, and other code before the check that it leads to. */
static struct code_place place_between(struct trail trail, struct code_place ahead, bool is_caller)
{
    ahead.earlier = trail.pc;
    ahead.is_exact = trail.is_stored && trail.calls == is_caller;
    if (trail.pc && (is_caller || ahead.is_exact || !ahead.pc))
        ahead.pc = trail.pc;
    return ahead;
}

/* ZJIT moves on to the frame of a callee before it makes the call. */
struct code_place ruby_code_place(const struct ruby *ruby, const struct jit *jit, uint64_t address,
                                  bool is_caller)
{
    struct cursor cursor = {ruby->target, .address = address};
    struct trail trail = trail_behind(cursor, is_caller && jit == &ruby_zjit);
    struct code_place ahead = is_caller && trail.pc ? (struct code_place){0} : place_ahead(cursor);
    if (!trail.pc && !ahead.pc && !ahead.is_stub)
        ahead.pc = trail_behind(cursor, true).pc;
    return place_between(trail, ahead, is_caller);
}

/* A line with neither a call nor a check shows nowhere, so its code cannot be told from that of its
 * neighbours. */
static bool has_line_between(const struct iseq *iseq, uint64_t from, uint64_t to)
{
    enum { MOST_WORDS = 256 };
    uint32_t first = ruby_iseq_line(iseq, from), last = ruby_iseq_line(iseq, to);
    for (uint64_t pc = from; pc < to && pc < from + 8 * (uint64_t)MOST_WORDS; pc += 8) {
        uint32_t line = ruby_iseq_line(iseq, pc);
        if (line != first && line != last)
            return true;
    }
    return false;
}

/* YJIT calls a helper that cannot fail without a store. It begins a block to specialise the
 * instruction that needs one, so such a call belongs to the block's first. */
struct position ruby_position_in(const struct iseq *iseq, struct block block,
                                 struct code_place place, bool is_caller)
{
    uint64_t pc = place.pc, from = place.earlier, to = pc;
    if (block.bytecode.start) {
        bool is_ahead = !is_caller && span_has(block.bytecode, pc);
        from = span_has(block.bytecode, from) ? from : block.bytecode.start;
        to = is_ahead ? pc : block.bytecode.end - 8;
        pc = is_ahead ? pc : from;
    }
    if (!ruby_iseq_has(iseq, pc))
        return (struct position){0};
    bool is_near = !is_caller && !place.is_exact && ruby_iseq_has(iseq, from) &&
                   has_line_between(iseq, from, to);
    return (struct position){pc, ruby_iseq_line(iseq, pc), is_near};
}

bool ruby_code_leaves(const struct ruby *ruby, uint64_t address)
{
    enum { MOST_LEAVING_STEPS = 10 };
    struct cursor cursor = {ruby->target, .address = address};
    enum x86_kind kind = X86_PLAIN;
    for (int i = 0; i < MOST_LEAVING_STEPS &&
                    (kind == X86_PLAIN || kind == X86_LOAD_CONSTANT || kind == X86_COUNT);
         i++)
        kind = step(&cursor);
    return kind == X86_RETURN;
}

void ruby_follow_block(const struct ruby *ruby, const struct iseq *iseq, struct block block,
                       bool (*visit)(void *data, struct listed_instruction), void *data)
{
    struct cursor cursor = {ruby->target, .address = block.code.start};
    struct trail trail = {0};
    struct code_place ahead = place_ahead(cursor);
    for (uint64_t address = cursor.address; address < block.code.end; address = cursor.address) {
        enum x86_kind kind = step(&cursor);
        struct trail before = trail;
        bool shows_pc = extend(&trail, &cursor), is_call = kind == X86_CALL;
        struct code_place place = place_between(is_call ? trail : before, ahead, is_call);
        struct listed_instruction listed = {address, ruby_position_in(iseq, block, place, is_call),
                                            kind == X86_JUMP     ? pc_of_exit(&cursor)
                                            : kind == X86_BRANCH ? shows_pc * trail.pc
                                                                 : 0};
        if (kind == X86_UNKNOWN)
            listed.position = (struct position){0};
        if (!visit(data, listed) || kind == X86_UNKNOWN)
            return;
        cursor.address = address + cursor.last.length;
        bool is_parted = kind == X86_JUMP || (ends_frame(kind) && kind != X86_CHANGE_FRAME);
        trail = is_parted ? (struct trail){0} : trail;
        ahead = shows_pc || is_parted ? place_ahead(cursor) : ahead;
    }
}
