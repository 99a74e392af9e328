#include "bytecode.h"

#include "agent/adapters/common/declare.h"

/* A search for a callee reads the bytecode from its start, and so only this far. */
enum { FARTHEST_CALL = 32768 };

/* These say which operand is the number of an identifier. Those that load have their result first.
 */
static const struct {
    const char *opcode;
    unsigned operand;
} naming_opcodes[] = {{"op_get_by_id", 2},      {"op_get_by_id_direct", 2}, {"op_put_by_id", 1},
                      {"op_in_by_id", 2},       {"op_del_by_id", 2},        {"op_resolve_scope", 2},
                      {"op_get_from_scope", 2}, {"op_put_to_scope", 1}};

bool jsc_instruction_read(const struct jsc_vm *vm, const struct jsc_function *function,
                          uint32_t offset, struct jsc_instruction *instruction)
{
    uint8_t bytes[2];
    uint64_t address = function->block.instructions + offset;
    if (offset >= function->bytecode_size || !target_read(vm->target, address, bytes, sizeof bytes))
        return false;
    const char *prefix = vm->library.opcodes[bytes[0]];
    unsigned width = !strcmp(prefix, "op_wide16") ? 2 : !strcmp(prefix, "op_wide32") ? 4 : 1;
    unsigned head = width > 1 ? 2 : 1;
    uint8_t number = bytes[head - 1];
    *instruction = (struct jsc_instruction){vm->library.opcodes[number], address + head, width,
                                            offset + head + width * vm->library.lengths[number]};
    return *instruction->opcode;
}

static uint32_t operand(const struct jsc_vm *vm, const struct jsc_instruction *instruction,
                        uint64_t index)
{
    uint32_t value = 0;
    target_read(vm->target, instruction->operands + index * instruction->width, &value,
                instruction->width);
    return value;
}

/* A local variable is a negative number, whatever the width. */
static int32_t register_operand(const struct jsc_vm *vm, const struct jsc_instruction *instruction,
                                uint64_t index)
{
    uint32_t sign = UINT32_C(1) << (8 * instruction->width - 1);
    return (int32_t)((operand(vm, instruction, index) ^ sign) - sign);
}

uint64_t jsc_instruction_name(const struct jsc_vm *vm, const struct jsc_function *function,
                              const struct jsc_instruction *instruction)
{
    uint64_t names = jsc_u64(&vm->memory, function->block.unlinked + UNLINKED_IDENTIFIERS);
    for (size_t i = 0; names && i < COUNT_OF(naming_opcodes); i++) {
        if (strcmp(instruction->opcode, naming_opcodes[i].opcode) != 0)
            continue;
        uint64_t index = operand(vm, instruction, naming_opcodes[i].operand);
        if (index < jsc_u32(&vm->memory, names + FIXED_VECTOR_COUNT))
            return jsc_u64(&vm->memory, names + FIXED_VECTOR_ITEMS + index * sizeof names);
    }
    return 0;
}

/* The callee is in a temporary register, which the last instruction to begin with it has set. */
uint64_t jsc_callee_name(struct jsc_vm *vm, const struct jsc_function *function, uint32_t call)
{
    struct jsc_instruction next, setter = {0};
    if (call > FARTHEST_CALL || !jsc_library_find_lengths(&vm->library) ||
        !jsc_instruction_read(vm, function, call, &next))
        return 0;
    bool has_result = !strcmp(next.opcode, "op_call") || !strcmp(next.opcode, "op_tail_call");
    if (!has_result && strcmp(next.opcode, "op_call_ignore_result") != 0)
        return 0;
    int32_t callee = register_operand(vm, &next, has_result);
    uint32_t offset = 0;
    for (; offset < call && jsc_instruction_read(vm, function, offset, &next); offset = next.next)
        if (register_operand(vm, &next, 0) == callee)
            setter = next;
    bool is_loaded = offset == call && setter.opcode && !strncmp(setter.opcode, "op_get_", 7);
    return is_loaded ? jsc_instruction_name(vm, function, &setter) : 0;
}
