#include "troubles.h"

#include "../names.h"
#include "agent/adapters/common/declare.h"

#include <inttypes.h>
#include <stdio.h>

/* This is the default of an option, in a unit that is about one byte of bytecode. */
enum { MOST_FOR_DFG = 100000 };

/* Nearly every hot function loses a bet or two as it warms up. */
enum { FEWEST_DISCARDS = 3 };

/* A stripped library does not show this order, so it is used only for releases that we know. The
 * kinds after these differ among them. */
/* clang-format off */
static const char *const exit_kinds[] = {
    NULL, "BadType", "BadConstantValue", "BadIdent", "BadExecutable", "BadCache",
    "BadConstantCache", "BadIndexingType", "BadTypeInfoFlags", "BadStringType", "Overflow",
    "NegativeZero", "NegativeIndex", "Int52Overflow", "StoreToHole", "LoadFromHole", "OutOfBounds",
    "InadequateCoverage", "ArgumentsEscaped", "ExoticObjectMode", "VarargsOverflow", "TDZFailure",
    "HoistingFailed", "Uncountable", "UncountableInvalidation", "WatchdogTimerFired",
    "DebuggerEvent", "ExceptionCheck"};
/* clang-format on */

static uint64_t *cell_for(const char *table, const char *value,
                          const struct jsc_known_function *known, uint64_t line, const char *reason)
{
    char number[24];
    snprintf(number, sizeof number, "%" PRIu64, line);
    const char *labels[] = {known->label, known->file, known->file ? number : NULL, reason};
    return jittop_cell(table, value, labels, LENGTH(labels));
}

static const char *obstacle(const struct jsc_block *block)
{
    if (block->flags & BLOCK_FAILED_TO_COMPILE)
        return JSC_NO_MEMORY;
    if (block->bytecode_cost > MOST_FOR_DFG && !(block->flags & BLOCK_CAN_BE_OPTIMISED))
        return JSC_TOO_LARGE;
    return NULL;
}

/* The VM lists the sites whose exits made it discard code. A watchpoint leaves no such site. */
static uint64_t *discards_cell(struct jsc_functions *functions, const struct jsc_library *library,
                               const struct jsc_known_function *known)
{
    const struct jsc_memory *memory = functions->memory;
    uint64_t bets = jsc_u64(memory, known->function.block.unlinked + UNLINKED_FAILED_BETS);
    uint64_t count = bets ? jsc_u32(memory, bets + VECTOR_COUNT) : 0;
    uint64_t bytecode = UINT64_MAX;
    const char *reason = count ? NULL : JSC_NO_SITE;
    if (count) {
        uint64_t last = jsc_u64(memory, bets + VECTOR_ITEMS) + (count - 1) * FAILED_BET_SIZE;
        uint8_t kind = jsc_u8(memory, last + FAILED_BET_KIND);
        bytecode = jsc_u32(memory, last) >> BYTECODE_INDEX_SHIFT;
        if (library->version[1] == memory->release.minor_version && kind < LENGTH(exit_kinds))
            reason = exit_kinds[kind];
    }
    return cell_for(JSC_DISCARDS_TABLE, JSC_DISCARDS, known,
                    jsc_functions_line(functions, known, bytecode), reason);
}

void jsc_troubles_check(struct jsc_functions *functions, const struct jsc_library *library,
                        struct jsc_known_function *known)
{
    const struct jsc_block *block = &known->function.block;
    const char *reason = obstacle(block);
    if (reason)
        jittop_set(cell_for(JSC_UNOPTIMISED_TABLE, JSC_BYTECODE, known, known->function.first_line,
                            reason),
                   known->function.bytecode_size);

    if (block->discards < FEWEST_DISCARDS ||
        (known->discards && *known->discards == block->discards))
        return;
    if (known->discards)
        jittop_set(known->discards, 0);
    known->discards = discards_cell(functions, library, known);
    jittop_set(known->discards, block->discards);
}
