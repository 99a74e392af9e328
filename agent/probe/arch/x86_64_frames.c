/* Runs code symbolically, with each value kept as a recipe keeps it. */
#include "agent/probe/arch/code.h"

#include "agent/probe/arch/x86_64_decoder.h"
#include "base/map.h"

enum { MOST_STEPS = 600, MOST_BRANCHES = 48, MOST_SLOTS = 12, WORD = 8 };

static const struct recipe_value unknown = {.base = BASE_UNKNOWN};

struct path {
    uint64_t address;
    struct recipe_value registers[REGISTERS];
    struct {
        struct recipe_value place, value;
    } slots[MOST_SLOTS]; /* what it has pushed */
    size_t slot_count;
};

struct instruction {
    ZydisDecodedInstruction head;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* Other ways are tried only once a path has ended, and no instruction is run twice. */
struct search {
    struct target *target;
    const struct callees *callees; /* or NULL */
    struct path path, branches[MOST_BRANCHES];
    size_t branch_count;
    struct address_map seen;
    bool has_gaps; /* Some way could not be followed. */
};

static bool decode(const uint8_t *code, size_t size, struct instruction *instruction)
{
    ZydisDecoder decoder = x86_64_decoder();
    return ZYAN_SUCCESS(
        ZydisDecoderDecodeFull(&decoder, code, size, &instruction->head, instruction->operands));
}

static bool fetch(struct target *target, uint64_t address, struct instruction *instruction)
{
    uint8_t code[LONGEST_INSTRUCTION];
    size_t size =
        target_read(target, address, code, sizeof code) ? sizeof code : PAGE - address % PAGE;
    return size <= sizeof code && target_read(target, address, code, size) &&
           decode(code, size, instruction);
}

/* Gives our number of the general register that holds this one, or REGISTERS. */
static size_t number_of(ZydisRegister name)
{
    static const uint8_t ours[] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI,
                                   R8,  R9,  R10, R11, R12, R13, R14, R15};
    size_t index = (size_t)ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) -
                   ZYDIS_REGISTER_RAX;
    return index < sizeof ours ? ours[index] : REGISTERS;
}

static struct recipe_value plus(struct recipe_value value, int64_t offset)
{
    if (value.base == BASE_UNKNOWN || value.is_on_stack || offset != (int32_t)offset)
        return unknown;
    return (struct recipe_value){(int32_t)(value.offset + offset), value.base, false};
}

static struct recipe_value load(const struct path *path, struct recipe_value place)
{
    if (place.base == BASE_UNKNOWN || place.is_on_stack)
        return unknown;
    for (size_t i = path->slot_count; i-- > 0;)
        if (path->slots[i].place.base == place.base && path->slots[i].place.offset == place.offset)
            return path->slots[i].value;
    place.is_on_stack = true;
    return place;
}

static struct recipe_value address_of(const struct path *path, const ZydisDecodedOperand *operand)
{
    size_t base = number_of(operand->mem.base);
    return base < REGISTERS && !operand->mem.index
               ? plus(path->registers[base], operand->mem.disp.value)
               : unknown;
}

static struct recipe_value value_of(const struct path *path, const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return load(path, address_of(path, operand));
    size_t number =
        operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? number_of(operand->reg.value) : REGISTERS;
    return number < REGISTERS ? path->registers[number] : unknown;
}

static void push(struct path *path, struct recipe_value value)
{
    path->registers[RSP] =
        path->slot_count < MOST_SLOTS ? plus(path->registers[RSP], -WORD) : unknown;
    if (path->registers[RSP].base == BASE_UNKNOWN)
        return;
    path->slots[path->slot_count].place = path->registers[RSP];
    path->slots[path->slot_count++].value = value;
}

static struct recipe_value pop(struct path *path)
{
    struct recipe_value value = load(path, path->registers[RSP]);
    path->registers[RSP] = plus(path->registers[RSP], WORD);
    return value;
}

/* Gives what an instruction leaves in its first operand. */
static struct recipe_value result_of(struct path *path, const struct instruction *instruction)
{
    const ZydisDecodedOperand *to = &instruction->operands[0], *from = &instruction->operands[1];
    bool is_constant = from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    switch (instruction->head.operand_width == 64 ? instruction->head.mnemonic
                                                  : ZYDIS_MNEMONIC_INVALID) {
    case ZYDIS_MNEMONIC_MOV:
        return value_of(path, from);
    case ZYDIS_MNEMONIC_LEA:
        return address_of(path, from);
    case ZYDIS_MNEMONIC_ADD:
        return is_constant ? plus(value_of(path, to), from->imm.value.s) : unknown;
    case ZYDIS_MNEMONIC_SUB:
        return is_constant ? plus(value_of(path, to), -from->imm.value.s) : unknown;
    case ZYDIS_MNEMONIC_POP:
        return pop(path);
    default:
        return unknown;
    }
}

static void execute(struct path *path, const struct instruction *instruction)
{
    ZydisMnemonic mnemonic = instruction->head.mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
        push(path, value_of(path, &instruction->operands[0]));
    } else if (mnemonic == ZYDIS_MNEMONIC_LEAVE) {
        path->registers[RSP] = path->registers[RBP];
        path->registers[RBP] = pop(path);
    } else if (mnemonic != ZYDIS_MNEMONIC_CALL) {
        struct recipe_value result = result_of(path, instruction);
        size_t count = mnemonic == ZYDIS_MNEMONIC_POP ? 1 : instruction->head.operand_count;
        for (size_t i = 0; i < count; i++) {
            const ZydisDecodedOperand *operand = &instruction->operands[i];
            if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
                number_of(operand->reg.value) < REGISTERS)
                path->registers[number_of(operand->reg.value)] = i == 0 ? result : unknown;
        }
    }
}

/* What follows a call that never returns is padding or another function. */
static bool is_dead_end(const struct search *search, ZydisMnemonic mnemonic, uint64_t destination)
{
    const struct callees *callees = search->callees;
    if (mnemonic == ZYDIS_MNEMONIC_CALL)
        return destination && callees && callees->never_returns(callees->data, destination);
    return mnemonic == ZYDIS_MNEMONIC_RET || mnemonic == ZYDIS_MNEMONIC_HLT ||
           mnemonic == ZYDIS_MNEMONIC_UD2 || mnemonic == ZYDIS_MNEMONIC_INT3;
}

/* Gives where a branch leads, also through a slot as in a PLT, or 0 if a register decides that. */
static uint64_t destination_of(struct target *target, const ZydisDecodedOperand *operand,
                               uint64_t next)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RIP)
        return target_u64(target, next + (uint64_t)operand->mem.disp.value);
    return operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? next + operand->imm.value.u : 0;
}

/* Runs one instruction, and returns whether the path goes on. */
static bool advance(struct search *search, const struct instruction *instruction)
{
    struct path *path = &search->path;
    ZydisInstructionCategory category = instruction->head.meta.category;
    uint64_t next = path->address + instruction->head.length;
    uint64_t destination = instruction->head.meta.branch_type
                               ? destination_of(search->target, &instruction->operands[0], next)
                               : 0;
    if (is_dead_end(search, instruction->head.mnemonic, destination))
        return false;
    execute(path, instruction);
    /* An indirect jump is a switch, which one of its cases follows, or a tail call, which another
     * function follows. Either finds the stack as the true destination would. */
    search->has_gaps |= category == ZYDIS_CATEGORY_UNCOND_BR && !destination;
    path->address = category == ZYDIS_CATEGORY_UNCOND_BR && destination ? destination : next;
    if (category == ZYDIS_CATEGORY_COND_BR && search->branch_count < MOST_BRANCHES) {
        search->branches[search->branch_count] = *path;
        search->branches[search->branch_count++].address = destination;
    } else if (category == ZYDIS_CATEGORY_COND_BR) {
        search->has_gaps = true;
    }
    return true;
}

/* Leaves the search's path at the first instruction that `is_goal` accepts, and says if any did. */
static bool find(struct search *search, uint64_t start, struct instruction *instruction,
                 bool (*is_goal)(const struct path *path, const struct instruction *instruction))
{
    search->path = (struct path){.address = start};
    search->seen = ADDRESS_MAP(bool);
    for (size_t i = 0; i < REGISTERS; i++)
        search->path.registers[i].base = (uint8_t)i;
    bool is_found = false;
    while (search->seen.count < MOST_STEPS) {
        bool *is_seen = address_map_add(&search->seen, search->path.address), goes_on = !*is_seen;
        *is_seen = true;
        if (goes_on && !(goes_on = fetch(search->target, search->path.address, instruction)))
            search->has_gaps = true;
        if ((is_found = goes_on && is_goal(&search->path, instruction)))
            break;
        if (goes_on && advance(search, instruction))
            continue;
        if (!search->branch_count)
            break;
        search->path = search->branches[--search->branch_count];
    }
    search->has_gaps |= search->seen.count == MOST_STEPS;
    address_map_clear(&search->seen);
    return is_found;
}

static bool is_return(const struct path *path, const struct instruction *instruction)
{
    (void)path;
    return instruction->head.mnemonic == ZYDIS_MNEMONIC_RET;
}

struct recipe code_recipe(struct target *target, uint64_t address, const struct callees *callees)
{
    struct search search = {.target = target, .callees = callees};
    struct instruction last;
    if (!find(&search, address, &last, is_return))
        return (struct recipe){.is_root = !search.has_gaps};
    struct path *path = &search.path;
    path->registers[RIP] = pop(path);
    struct recipe recipe = {.stack_pointer = path->registers[RSP]};
    recipe.is_known = recipe.stack_pointer.base != BASE_UNKNOWN;
    for (size_t i = 0; i < RESTORED_REGISTERS; i++)
        recipe.restored[i] = path->registers[((uint8_t[])RESTORED_REGISTER_LIST)[i]];
    return recipe;
}

static bool is_call_within_frame(const struct path *path, const struct instruction *instruction)
{
    ZydisMnemonic mnemonic = instruction->head.mnemonic;
    return (mnemonic == ZYDIS_MNEMONIC_CALL || mnemonic == ZYDIS_MNEMONIC_SYSCALL) &&
           path->registers[RBP].base == RSP && !path->registers[RBP].is_on_stack;
}

bool code_frame_size(struct target *target, uint64_t function, uint64_t *size)
{
    struct search search = {.target = target};
    struct instruction call;
    const struct recipe_value *registers = search.path.registers;
    if (!find(&search, function, &call, is_call_within_frame) || registers[RSP].base != RSP ||
        registers[RSP].is_on_stack || registers[RSP].offset > registers[RBP].offset)
        return false;
    *size = (uint64_t)((int64_t)registers[RBP].offset - registers[RSP].offset);
    return true;
}

bool code_follows_call(struct target *target, uint64_t address)
{
    enum { SHORTEST_CALL = 2, LONGEST_CALL = 8 };
    const struct mapping *mapping = target_mapping_at(target, address - 1);
    uint8_t code[LONGEST_CALL];
    struct instruction instruction;
    for (size_t size = SHORTEST_CALL; mapping && mapping->is_executable && size <= LONGEST_CALL;
         size++)
        if (target_read(target, address - size, code, size) && decode(code, size, &instruction) &&
            instruction.head.mnemonic == ZYDIS_MNEMONIC_CALL && instruction.head.length == size)
            return true;
    return false;
}

bool code_facts(struct target *target, uint64_t address, struct instruction_facts *facts)
{
    struct instruction instruction;
    if (!fetch(target, address, &instruction))
        return false;
    ZydisInstructionCategory category = instruction.head.meta.category;
    *facts = (struct instruction_facts){.size = instruction.head.length,
                                        .is_call = category == ZYDIS_CATEGORY_CALL,
                                        .ends_path = category == ZYDIS_CATEGORY_UNCOND_BR ||
                                                     category == ZYDIS_CATEGORY_RET};
    for (size_t i = 0; i < instruction.head.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &instruction.operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RIP)
            facts->constant = address + facts->size + (uint64_t)operand->mem.disp.value;
        else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative)
            facts->destination = address + facts->size + operand->imm.value.u;
        else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            facts->constant = operand->imm.value.u;
    }
    return true;
}
