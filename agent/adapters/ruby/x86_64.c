#include "x86_64.h"

#include "agent/probe/arch/x86_64_decoder.h"

#include <string.h>

/* These are the numbers that instructions have for registers. */
enum { CODE_OF_SECOND_ARGUMENT = 6, CODE_OF_FRAME = 13 };
enum { WITH_BYTE_OFFSET = 1, IS_REGISTER = 3 };
enum { STORE = 0x89, LOAD = 0x8b, LOAD_NUMBER = 0xb8, STORE_NUMBER = 0xc7, INDIRECT = 0xff };

static unsigned register_of(const ZydisDecodedInstruction *decoded)
{
    return decoded->raw.modrm.reg | (unsigned)decoded->raw.rex.R << 3;
}

static enum x86_kind kind_of(const ZydisDecodedInstruction *decoded)
{
    unsigned mode = decoded->raw.modrm.mod, reg = register_of(decoded), opcode = decoded->opcode;
    unsigned other = decoded->raw.modrm.rm | (unsigned)decoded->raw.rex.B << 3;
    bool is_on_frame = mode == IS_REGISTER && other == CODE_OF_FRAME;
    bool is_on_pc = mode == WITH_BYTE_OFFSET && other == CODE_OF_FRAME && !decoded->raw.disp.value;
    if (decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK)
        return X86_COUNT;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        return X86_CALL;
    case ZYDIS_MNEMONIC_RET:
        return X86_RETURN;
    case ZYDIS_MNEMONIC_JMP:
        return opcode != INDIRECT ? X86_JUMP : mode == IS_REGISTER ? X86_JUMP_TO_RESULT : X86_LEAVE;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        return is_on_frame && decoded->raw.imm[0].size ? X86_CHANGE_FRAME : X86_PLAIN;
    case ZYDIS_MNEMONIC_LEA:
        return reg == CODE_OF_FRAME ? X86_CHANGE_FRAME : X86_PLAIN;
    case ZYDIS_MNEMONIC_MOV:
        if (opcode / 8 == LOAD_NUMBER / 8)
            return X86_LOAD_CONSTANT;
        if (is_on_pc && (opcode == STORE || opcode == STORE_NUMBER))
            return opcode == STORE ? X86_STORE_PC : X86_STORE_SMALL_PC;
        /* An entry takes its own frame from its second argument, which is no change. */
        return (opcode == STORE && is_on_frame && reg != CODE_OF_SECOND_ARGUMENT) ||
                       (opcode == LOAD && reg == CODE_OF_FRAME)
                   ? X86_CHANGE_FRAME
                   : X86_PLAIN;
    case ZYDIS_MNEMONIC_INT3:
        return X86_UNKNOWN;
    default:
        return decoded->raw.imm[0].is_relative ? X86_BRANCH : X86_PLAIN;
    }
}

struct x86_instruction ruby_x86_decode(struct target *target, uint64_t address)
{
    uint8_t bytes[LONGEST_X86];
    ZydisDecoder decoder = x86_64_decoder();
    ZydisDecodedInstruction decoded;
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    if (!target_read(target, address, bytes, sizeof bytes) ||
        ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, sizeof bytes, &decoded)))
        return (struct x86_instruction){.kind = X86_UNKNOWN};

    struct x86_instruction instruction = {kind_of(&decoded), decoded.length, register_of(&decoded),
                                          decoded.raw.imm[0].value.u};
    if (decoded.raw.imm[0].is_relative)
        instruction.value += address + decoded.length;
    if (instruction.kind == X86_LOAD_CONSTANT) {
        instruction.reg = decoded.opcode % 8 | (unsigned)decoded.raw.rex.B << 3;
        instruction.value = decoded.raw.rex.W ? instruction.value : (uint32_t)instruction.value;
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
    int32_t distance;
    memcpy(&distance, bytes + length - sizeof distance, sizeof distance);
    return address + length + (uint64_t)distance;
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
