#include "x86_64.h"

#include "agent/adapters/common/declare.h"

#include <string.h>

enum { FRAME_REGISTER = 13, TWO_BYTES = 0x100 };
enum { REX_B = 1, REX_R = 4, REX_W = 8 };

/* A sized immediate has two bytes after the prefix 0x66, and otherwise four. */
enum { SIZED = 5 };

static const struct form {
    uint16_t first, last; /* opcodes, with TWO_BYTES for those after 0x0f */
    bool has_operands;    /* A byte follows that names a register, and a register or an address. */
    uint8_t immediate;
    enum x86_kind kind;
} forms[] = {
    {0x50, 0x5f, false, 0, X86_PLAIN},    {0x63, 0x63, true, 0, X86_PLAIN},
    {0x68, 0x68, false, 4, X86_PLAIN},    {0x69, 0x69, true, SIZED, X86_PLAIN},
    {0x6a, 0x6a, false, 1, X86_PLAIN},    {0x6b, 0x6b, true, 1, X86_PLAIN},
    {0x70, 0x7f, false, 1, X86_BRANCH},   {0x80, 0x80, true, 1, X86_PLAIN},
    {0x81, 0x81, true, SIZED, X86_PLAIN}, {0x83, 0x83, true, 1, X86_PLAIN},
    {0x84, 0x8f, true, 0, X86_PLAIN},     {0x90, 0x9d, false, 0, X86_PLAIN},
    {0xb0, 0xb7, false, 1, X86_PLAIN},    {0xb8, 0xbf, false, SIZED, X86_LOAD_CONSTANT},
    {0xc0, 0xc1, true, 1, X86_PLAIN},     {0xc3, 0xc3, false, 0, X86_RETURN},
    {0xc6, 0xc6, true, 1, X86_PLAIN},     {0xc7, 0xc7, true, SIZED, X86_PLAIN},
    {0xd0, 0xd3, true, 0, X86_PLAIN},     {0xe8, 0xe8, false, 4, X86_CALL},
    {0xe9, 0xe9, false, 4, X86_JUMP},     {0xeb, 0xeb, false, 1, X86_JUMP},
    {0xf6, 0xf6, true, 1, X86_PLAIN},     {0xf7, 0xf7, true, SIZED, X86_PLAIN},
    {0xff, 0xff, true, 0, X86_PLAIN},     {0x11f, 0x11f, true, 0, X86_PLAIN},
    {0x140, 0x14f, true, 0, X86_PLAIN},   {0x180, 0x18f, false, 4, X86_BRANCH},
    {0x190, 0x19f, true, 0, X86_PLAIN},   {0x1af, 0x1bf, true, 0, X86_PLAIN},
};

struct parts {
    bool is_locked, is_short;
    unsigned rex, opcode;
    unsigned mode, reg, base; /* In mode 3, `base` is the other register. */
    int64_t displacement;
};

static const struct form *form_of(unsigned opcode)
{
    static const struct form arithmetic = {.has_operands = true, .kind = X86_PLAIN};
    if (opcode < 0x40)
        return opcode % 8 < 4 ? &arithmetic : NULL;
    for (size_t i = 0; i < LENGTH(forms); i++) {
        if (opcode >= forms[i].first && opcode <= forms[i].last)
            return &forms[i];
    }
    return NULL;
}

static int64_t take_number(const uint8_t **next, unsigned size)
{
    uint64_t number = 0;
    memcpy(&number, *next, size);
    *next += size;
    unsigned unused = size ? 64 - 8 * size : 0;
    return (int64_t)(number << unused) >> unused;
}

static void take_opcode(const uint8_t **next, struct parts *parts)
{
    *next += parts->is_locked = **next == 0xf0;
    *next += parts->is_short = **next == 0x66;
    if ((**next & 0xf0) == 0x40)
        parts->rex = *(*next)++;
    parts->opcode = *(*next)++;
    if (parts->opcode == 0x0f)
        parts->opcode = TWO_BYTES | *(*next)++;
}

static void take_operands(const uint8_t **next, struct parts *parts)
{
    unsigned byte = *(*next)++, base = byte & 7;
    parts->mode = byte >> 6;
    parts->reg = (byte >> 3 & 7) | (parts->rex & REX_R ? 8 : 0);
    parts->base = base | (parts->rex & REX_B ? 8 : 0);
    if (parts->mode != 3 && base == 4)
        base = *(*next)++ & 7;
    if (parts->mode == 1)
        parts->displacement = take_number(next, 1);
    else if (parts->mode == 2 || (parts->mode == 0 && base == 5))
        parts->displacement = take_number(next, 4);
}

static unsigned immediate_size(const struct form *form, const struct parts *parts)
{
    if (form->kind == X86_LOAD_CONSTANT && parts->rex & REX_W)
        return 8;
    if ((parts->opcode == 0xf6 || parts->opcode == 0xf7) && parts->reg % 8 != 0)
        return 0; /* Of this group, only `test` has one. */
    if (form->immediate == SIZED)
        return parts->is_short ? 2 : 4;
    return form->immediate;
}

static bool changes_frame(const struct parts *parts)
{
    enum { RSI_REGISTER = 6, COMPARE = 7 };
    bool is_on_frame = parts->mode == 3 && parts->base == FRAME_REGISTER;
    switch (parts->opcode) {
    case 0x81:
    case 0x83:
        return is_on_frame && parts->reg % 8 != COMPARE;
    case 0x89: /* An entry takes its own frame from its second argument, which is no change. */
        return is_on_frame && parts->reg != RSI_REGISTER;
    case 0x8b:
    case 0x8d:
        return parts->reg == FRAME_REGISTER;
    default:
        return false;
    }
}

static enum x86_kind kind_by_operands(const struct parts *parts)
{
    bool is_pc = parts->mode == 1 && parts->base == FRAME_REGISTER && parts->displacement == 0;
    if (parts->is_locked)
        return X86_COUNT;
    if (is_pc && parts->opcode == 0x89)
        return X86_STORE_PC;
    if (is_pc && parts->opcode == 0xc7)
        return X86_STORE_SMALL_PC;
    if (parts->opcode == 0xff && parts->reg % 8 == 2)
        return X86_CALL;
    if (parts->opcode == 0xff && parts->reg % 8 == 4)
        return parts->mode == 3 && parts->base == 0 ? X86_JUMP_TO_RESULT : X86_LEAVE;
    return changes_frame(parts) ? X86_CHANGE_FRAME : X86_PLAIN;
}

struct x86_instruction ruby_x86_decode(const uint8_t *bytes, uint64_t address)
{
    const uint8_t *next = bytes;
    struct parts parts = {0};
    take_opcode(&next, &parts);
    const struct form *form = form_of(parts.opcode);
    if (!form)
        return (struct x86_instruction){.kind = X86_UNKNOWN};

    struct x86_instruction instruction = {.kind = form->kind};
    if (form->has_operands) {
        take_operands(&next, &parts);
        instruction.kind = kind_by_operands(&parts);
        instruction.reg = parts.reg;
    }
    unsigned size = immediate_size(form, &parts);
    instruction.value = (uint64_t)take_number(&next, size);
    instruction.length = (unsigned)(next - bytes);

    if (form->kind == X86_BRANCH || form->kind == X86_JUMP)
        instruction.value += address + instruction.length;
    if (form->kind == X86_LOAD_CONSTANT) {
        instruction.reg = parts.opcode % 8 | (parts.rex & REX_B ? 8 : 0);
        instruction.value = size == 8 ? instruction.value : (uint32_t)instruction.value;
    }
    return instruction;
}

bool ruby_x86_may_show_pc(const uint8_t *bytes)
{
    bool is_long_constant = (bytes[0] & 0xfe) == 0x48 && (bytes[1] & 0xf8) == 0xb8;
    bool is_stored = bytes[11] == 0x89 && (bytes[12] & 0xc7) == 0x45 && bytes[13] == 0;
    bool is_branch = bytes[0] == 0x0f && (bytes[1] & 0xf0) == 0x80;
    return (is_long_constant && is_stored) || is_branch;
}

/* Gives the address in an instruction of `length` bytes, which ends with the distance to it. */
static uint64_t relative_address(const uint8_t *bytes, uint64_t address, unsigned length)
{
    bytes += length - 4;
    return address + length + (uint64_t)take_number(&bytes, 4);
}

uint64_t ruby_x86_guess_variable(const uint8_t *bytes, uint64_t address)
{
    bool is_load = (bytes[0] == 0x8b || bytes[0] == 0x8d) && (bytes[1] & 0xc7) == 5;
    return is_load ? relative_address(bytes, address, 6) : 0;
}

uint64_t ruby_x86_guess_callee(const uint8_t *bytes, uint64_t address)
{
    return bytes[0] == 0xe8 || bytes[0] == 0xe9 ? relative_address(bytes, address, 5) : 0;
}
