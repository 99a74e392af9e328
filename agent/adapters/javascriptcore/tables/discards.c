#include "discards.h"

#include "../names.h"
#include "../objects/exits.h"
#include "agent/adapters/common/declare.h"

#include <inttypes.h>
#include <stdio.h>

/* This is the default of an option, in a unit that is about one byte of bytecode. */
enum { MOST_FOR_DFG = 100000 };

/* Nearly every hot function loses a bet or two as it warms up. */
enum { FEWEST_DISCARDS = 3, MOST_FUNCTIONS = 4096 };

struct jsc_discards jsc_discards_open(void)
{
    return (struct jsc_discards){ADDRESS_MAP(uint64_t *)};
}

static uint64_t *cell_for(const char *table, const char *value, const struct function *function,
                          uint32_t line, const char *reason)
{
    char number[12];
    snprintf(number, sizeof number, "%" PRIu32, line);
    const char *labels[] = {function->name, function->file, line ? number : NULL, reason};
    return jittop_cell(table, value, labels, COUNT_OF(labels));
}

static const char *obstacle_of(const struct jsc_block *block)
{
    if (block->flags & BLOCK_FAILED_TO_COMPILE)
        return JSC_NO_MEMORY;
    if (block->bytecode_cost > MOST_FOR_DFG && !(block->flags & BLOCK_CAN_BE_OPTIMISED))
        return JSC_TOO_LARGE;
    return NULL;
}

/* The VM lists the sites whose exits made it discard code. A watchpoint leaves no such site. */
static uint64_t *discards_cell(struct jsc_vm *vm, const struct jsc_known_function *known)
{
    const struct jsc_memory *memory = &vm->memory;
    uint64_t bets = jsc_u64(memory, known->source.block.unlinked + UNLINKED_FAILED_BETS);
    uint64_t count = bets ? jsc_u32(memory, bets + VECTOR_COUNT) : 0;
    uint64_t bytecode = JSC_NO_BYTECODE;
    const char *reason = JSC_NO_SITE;
    if (count) {
        uint64_t last = jsc_u64(memory, bets + VECTOR_ITEMS) + (count - 1) * FAILED_BET_SIZE;
        bytecode = jsc_u32(memory, last) >> BYTECODE_INDEX_SHIFT;
        reason = jsc_exit_kind(vm, jsc_u8(memory, last + FAILED_BET_KIND));
    }
    uint32_t line = jsc_level_at(vm, known, bytecode).line;
    return cell_for(JSC_DISCARDS_TABLE, JSC_DISCARDS, known->function,
                    line ? line : known->function->line, reason);
}

void jsc_discards_check(struct jsc_discards *discards, struct jsc_vm *vm,
                        const struct jsc_known_function *known)
{
    const struct function *function = known->function;
    struct jsc_block block;
    if (!jsc_block_read(&vm->memory, known->source.block.address, &block))
        return;
    const char *obstacle = obstacle_of(&block);
    if ((!obstacle && block.discards < FEWEST_DISCARDS) ||
        (discards->cells.count >= MOST_FUNCTIONS &&
         !address_map_find(&discards->cells, function->hash)))
        return;
    uint64_t **cell = address_map_add(&discards->cells, function->hash);
    if (obstacle)
        jittop_set(
            cell_for(JSC_UNOPTIMISED_TABLE, JSC_BYTECODE, function, function->line, obstacle),
            known->source.bytecode_size);
    if (block.discards < FEWEST_DISCARDS || (*cell && **cell == block.discards))
        return;
    if (*cell)
        jittop_set(*cell, 0);
    *cell = discards_cell(vm, known);
    jittop_set(*cell, block.discards);
}
