#include "agent/probe/arch/recipe.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>

static const uint8_t restored_registers[RESTORED_REGISTERS] = RESTORED_REGISTER_LIST;
static const struct recipe_value unknown = {.base = BASE_UNKNOWN};

static struct recipe_value sum_of(uint64_t base, uint64_t offset)
{
    return base < REGISTERS ? (struct recipe_value){(int32_t)offset, (uint8_t)base, false}
                            : unknown;
}

/* Compilers write few kinds of expression: a base, perhaps an offset, and perhaps a load. */
static struct recipe_value value_of(const Dwarf_Op *ops, size_t count)
{
    struct recipe_value value = unknown;
    for (size_t i = 0; i < count; i++) {
        const Dwarf_Op *op = &ops[i];
        if (op->atom == DW_OP_call_frame_cfa)
            value = (struct recipe_value){.base = BASE_CFA};
        else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
            value = sum_of(op->atom - DW_OP_breg0, op->number);
        else if (op->atom == DW_OP_bregx)
            value = sum_of(op->number, op->number2);
        else if (op->atom == DW_OP_plus_uconst && !value.is_on_stack)
            value.offset = (int32_t)((uint64_t)value.offset + op->number);
        else if (op->atom == DW_OP_deref && !value.is_on_stack)
            value.is_on_stack = true;
        else
            return unknown;
    }
    return value;
}

/* One expression serves all entries of a PLT: past some byte of each, one more word is pushed. */
static struct recipe_value stack_pointer_of(Dwarf_Frame *frame, uint64_t address)
{
    enum { PLT_OPS = 9, PLT_ENTRY = 16 };
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_frame_cfa(frame, &ops, &count) != 0)
        return unknown;
    if (count != PLT_OPS || ops[1].atom != DW_OP_breg0 + RIP || ops[5].atom != DW_OP_ge)
        return value_of(ops, count);
    bool has_pushed = (int)(address % PLT_ENTRY) >= ops[4].atom - DW_OP_lit0;
    return sum_of(RSP, ops[0].number + (has_pushed ? sizeof(uint64_t) : 0));
}

static struct recipe_value restored_value(Dwarf_Frame *frame, uint8_t number)
{
    Dwarf_Op room[3], *ops;
    size_t count;
    if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
        return unknown;
    /* libdw calls RBX undefined where a function leaves it alone, as the ABI has it. */
    if (count == 0)
        return number == RIP ? unknown : sum_of(number, 0);
    if (count == 1 && ops->atom == DW_OP_regx)
        return sum_of(ops->number, 0);
    if (ops[count - 1].atom == DW_OP_stack_value)
        return value_of(ops, count - 1);
    struct recipe_value place = value_of(ops, count);
    return place.is_on_stack ? unknown : (struct recipe_value){place.offset, place.base, true};
}

struct recipe recipe_at(struct module *module, uint64_t address)
{
    struct recipe recipe = {0};
    struct span function;
    Dwarf_Frame *frame;
    if (!module_function_at(module, address, &function) ||
        dwarf_cfi_addrframe(module_unwind_data(module), address - module->bias, &frame) != 0)
        return recipe;
    recipe.is_known = true;
    recipe.stack_pointer = stack_pointer_of(frame, address);
    for (size_t i = 0; i < RESTORED_REGISTERS; i++)
        recipe.restored[i] = restored_value(frame, restored_registers[i]);
    Dwarf_Op room[3], *ops;
    size_t count;
    recipe.is_root = dwarf_frame_register(frame, PC, room, &ops, &count) == 0 && count == 0;
    free(frame);
    return recipe;
}

struct recipe recipe_for_frame_pointer(void)
{
    return (struct recipe){
        true,
        false,
        sum_of(FP, FP_TO_CALLER_SP),
        {{-8, BASE_CFA, true}, {-16, BASE_CFA, true}, unknown, unknown, unknown, unknown, unknown}};
}

static uint64_t address_of(struct recipe_value value, const uint64_t registers[REGISTERS],
                           uint64_t cfa)
{
    uint64_t base = value.base == BASE_CFA ? cfa : registers[value.base];
    return base + (uint64_t)(int64_t)value.offset;
}

static uint64_t evaluate(struct recipe_value value, const struct sample *sample,
                         const uint64_t registers[REGISTERS], uint64_t cfa)
{
    if (value.base == BASE_UNKNOWN)
        return 0;
    uint64_t sum = address_of(value, registers, cfa);
    return value.is_on_stack ? sample_u64(sample, sum) : sum;
}

void recipe_follow(const struct recipe *recipe, const struct sample *sample,
                   const uint64_t registers[REGISTERS], uint64_t caller[REGISTERS])
{
    memset(caller, 0, REGISTERS * sizeof *caller);
    uint64_t cfa = caller[RSP] = evaluate(recipe->stack_pointer, sample, registers, 0);
    for (size_t i = 0; i < RESTORED_REGISTERS; i++) {
        struct recipe_value value = recipe->restored[i];
        uint8_t number = restored_registers[i];
        /* In an epilogue, the data still names the slot of a register that was already popped. */
        bool is_popped = number != RIP && value.is_on_stack && value.base == BASE_CFA &&
                         address_of(value, registers, cfa) < registers[RSP];
        caller[number] = is_popped ? registers[number] : evaluate(value, sample, registers, cfa);
    }
}
