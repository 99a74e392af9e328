#include "listing.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_INSTRUCTIONS = 6000, MOST_WORDS = 1 << 13, LARGEST_FUNCTION = 64 << 10 };

struct lister {
    struct walker *walker;
    struct iseq *iseq;
    struct listing *listing;
    VECTOR(struct block) blocks;
    size_t instructions;
    uint64_t listed_pc;
};

static struct instruction instruction_at(const struct lister *lister, uint64_t pc)
{
    return ruby_instruction_at(&lister->walker->interpreter, &lister->walker->ruby,
                               lister->iseq->code, pc);
}

static int32_t index_of(const struct lister *lister, struct instruction instruction)
{
    return instruction.opcode ? (int32_t)((instruction.address - lister->iseq->code.start) / 8)
                              : NO_BYTECODE;
}

static void list_bytecode(const struct lister *lister)
{
    const struct ruby *ruby = &lister->walker->ruby;
    struct span code = lister->iseq->code;
    for (uint64_t pc = code.start; pc < smaller(code.end, code.start + 8 * (uint64_t)MOST_WORDS);
         pc += 8) {
        struct instruction instruction = {
            pc, ruby_opcode_of(&lister->walker->interpreter, target_u64(ruby->target, pc))};
        if (!instruction.opcode)
            continue;
        char text[TEXT_LIMIT];
        const char *name = ruby_operand_name(ruby, instruction);
        snprintf(text, sizeof text, "%s%s%s", instruction.opcode, name ? " " : "",
                 name ? name : "");
        if (!listing_add_bytecode(lister->listing, lister->iseq->function,
                                  index_of(lister, instruction), ruby_iseq_line(lister->iseq, pc),
                                  text))
            return;
    }
}

static void list_position(struct lister *lister, uint64_t address, struct position position)
{
    uint64_t pc = position.is_near ? 0 : position.pc;
    if (pc == lister->listed_pc)
        return;
    lister->listed_pc = pc;
    struct stack_frame frame = {lister->iseq->function, lister->walker->jit.jit->name,
                                position.line, .is_near = position.is_near};
    listing_add_position(lister->listing, address, &frame, pc != 0,
                         index_of(lister, instruction_at(lister, pc)));
}

static bool list_instruction(void *data, struct listed_instruction listed)
{
    struct lister *lister = data;
    bool has_room = lister->instructions++ < MOST_INSTRUCTIONS;
    list_position(lister, listed.address, has_room ? listed.position : (struct position){0});
    if (!span_has(lister->iseq->code, listed.exit))
        return has_room;
    struct instruction instruction = instruction_at(lister, listed.exit);
    listing_add_exit(lister->listing,
                     (struct listed_exit){.address = listed.address,
                                          .opcode = instruction.opcode,
                                          .function = lister->iseq->function,
                                          .bytecode = index_of(lister, instruction),
                                          .line = ruby_iseq_line(lister->iseq, listed.exit)});
    return has_room;
}

static bool add_block(void *data, struct block block)
{
    PUSH(((struct lister *)data)->blocks) = block;
    return true;
}

/* ZJIT writes a function in one piece, which ends where no branch leads further. It is taken as one
 * block, with no bytecode. */
static struct span function_from(const struct lister *lister, uint64_t start)
{
    uint64_t address = start, furthest = start;
    while (address - start < LARGEST_FUNCTION) {
        struct x86_instruction instruction = ruby_x86_decode(lister->walker->ruby.target, address);
        enum x86_kind kind = instruction.kind;
        address += instruction.length;
        if ((kind == X86_BRANCH || kind == X86_JUMP) &&
            instruction.value - start < LARGEST_FUNCTION)
            furthest = larger(furthest, instruction.value);
        bool goes_on = kind != X86_JUMP && kind != X86_RETURN && kind != X86_LEAVE;
        if (kind == X86_UNKNOWN || (!goes_on && address > furthest))
            break;
    }
    return (struct span){start, address};
}

static int by_address(const void *left, const void *right)
{
    uint64_t a = ((const struct block *)left)->code.start,
             b = ((const struct block *)right)->code.start;
    return (a > b) - (a < b);
}

static bool find_blocks(struct lister *lister, uint64_t address)
{
    const struct walker *walker = lister->walker;
    const struct ruby *ruby = &walker->ruby;
    uint64_t entry = target_u64(ruby->target, lister->iseq->body + ruby->layout->body_entry);
    if (walker->jit.jit == &ruby_yjit)
        ruby_each_block(ruby, lister->iseq, walker->jit.memory.start, 0, add_block, lister);
    else if (entry)
        add_block(lister, (struct block){.code = function_from(lister, entry)});
    bool has_sample = false;
    for (size_t i = 0; i < lister->blocks.count; i++)
        has_sample |= span_has(lister->blocks.items[i].code, address);
    if (has_sample)
        qsort(lister->blocks.items, lister->blocks.count, sizeof *lister->blocks.items, by_address);
    return has_sample;
}

/* Blocks that adjoin are one piece of code. */
static void list_blocks(struct lister *lister)
{
    const struct block *blocks = lister->blocks.items;
    for (size_t first = 0, end; first < lister->blocks.count; first = end) {
        struct span code = blocks[first].code;
        for (end = first + 1; end < lister->blocks.count && blocks[end].code.start <= code.end;
             end++)
            code.end = larger(code.end, blocks[end].code.end);
        if (!listing_add_code(lister->listing, code, NULL))
            return;
        lister->listed_pc = UINT64_MAX;
        for (size_t i = first; i < end; i++)
            ruby_follow_block(&lister->walker->ruby, lister->iseq, blocks[i], list_instruction,
                              lister);
    }
}

bool ruby_list_code(struct walker *walker, const struct stack *stack, struct listing *listing)
{
    struct lister lister = {.walker = walker, .iseq = walker->last.compiled, .listing = listing};
    bool is_found = lister.iseq && find_blocks(&lister, stack->code_address);
    if (is_found) {
        listing_name(listing, lister.iseq->function, walker->jit.jit->name, NULL);
        list_blocks(&lister);
        list_bytecode(&lister);
    }
    free(lister.blocks.items);
    return is_found;
}
