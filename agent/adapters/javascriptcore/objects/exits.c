#include "exits.h"

#include "../x86_64.h"
#include "agent/adapters/common/declare.h"

enum { MOST_EXITS = 1 << 15, FIRST_OF_EXCEPTIONS = 27 };

/* A stripped library does not show this order, so it is used only for releases that we know. */
/* clang-format off */
static const char *const kinds[] = {
    NULL, "BadType", "BadConstantValue", "BadIdent", "BadExecutable", "BadCache",
    "BadConstantCache", "BadIndexingType", "BadTypeInfoFlags", "BadStringType", "Overflow",
    "NegativeZero", "NegativeIndex", "Int52Overflow", "StoreToHole", "LoadFromHole", "OutOfBounds",
    "InadequateCoverage", "ArgumentsEscaped", "ExoticObjectMode", "VarargsOverflow", "TDZFailure",
    "HoistingFailed", "Uncountable", "UncountableInvalidation", "WatchdogTimerFired",
    "DebuggerEvent", "ExceptionCheck", "WillThrowOutOfMemoryError", "GenericUnwind",
    "BigInt32Overflow", "UnexpectedResizableArrayBufferView"};
/* clang-format on */

const char *jsc_exit_kind(const struct jsc_vm *vm, uint8_t kind)
{
    return kind < vm->memory.release.exit_kinds && kind < COUNT_OF(kinds) ? kinds[kind] : NULL;
}

static uint64_t list_of(const struct jsc_vm *vm, const struct jsc_code *code)
{
    int64_t distance = code->type == FTL_CODE ? FTL_EXITS : DFG_EXITS;
    return code->block.jit_code + vm->memory.release.ftl_memory + (uint64_t)distance;
}

size_t jsc_exit_count(const struct jsc_vm *vm, const struct jsc_code *code)
{
    if (code->type < DFG_CODE)
        return 0;
    uint64_t list = list_of(vm, code);
    uint64_t count = code->type == FTL_CODE ? list + VECTOR_COUNT
                                            : jsc_u64(&vm->memory, list) + FIXED_VECTOR_COUNT;
    return smaller(jsc_u32(&vm->memory, count), MOST_EXITS);
}

bool jsc_exit_read(const struct jsc_vm *vm, const struct jsc_code *code, size_t id,
                   struct jsc_exit *exit)
{
    const struct jsc_memory *memory = &vm->memory;
    bool is_ftl = code->type == FTL_CODE;
    uint64_t size = memory->release.exit_size, items = jsc_u64(memory, list_of(vm, code));
    uint64_t record = items + (is_ftl ? 0 : FIXED_VECTOR_ITEMS) + id * size;
    uint64_t jump =
        jsc_u64(memory, record + size + (uint64_t)(is_ftl ? OSR_EXIT_FTL_JUMP : OSR_EXIT_DFG_JUMP));
    uint8_t kind = jsc_u8(memory, record + OSR_EXIT_KIND);
    *exit = (struct jsc_exit){.ramp = jump - (is_ftl ? FTL_EXIT_RAMP : DFG_EXIT_RAMP),
                              .origin = jsc_origin_read(memory, record + OSR_EXIT_ORIGIN),
                              .kind = jsc_exit_kind(vm, kind),
                              .count = jsc_u32(memory, record + OSR_EXIT_COUNT)};
    exit->is_counted = exit->count || kind < FIRST_OF_EXCEPTIONS;
    return span_has(code->span, exit->ramp);
}
