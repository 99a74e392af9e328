#include "x86_64.h"

#include "agent/probe/arch/x86_64_decoder.h"
#include "proto/protocol.h"

#include <string.h>

/* These are the numbers that instructions have for registers. */
enum { CODE_OF_SP = 4, CODE_OF_FP = 5, CODE_OF_REQUEST = 6, IS_REGISTER = 3 };

enum {
    PUSH = 0x50,
    POP = 0x58,
    STORE = 0x89,
    LOAD_NUMBER = 0xB8,
    CALL = 0xE8,
    ESCAPE = 0x0F,
    IF_ABOVE_OR_EQUAL = 0x83,
    IF_ABOVE = 0x87
};

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return FLOW_CALL;
    case ZYDIS_CATEGORY_COND_BR:
        return FLOW_BRANCH;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return FLOW_JUMP;
    case ZYDIS_CATEGORY_RET:
        return FLOW_RETURN;
    default:
        return decoded->mnemonic == ZYDIS_MNEMONIC_HLT ||
                       decoded->mnemonic == ZYDIS_MNEMONIC_LEAVE ||
                       decoded->mnemonic == ZYDIS_MNEMONIC_INT3
                   ? FLOW_LOST
                   : FLOW_ON;
    }
}

static int32_t stack_growth(const ZydisDecodedInstruction *decoded)
{
    int32_t number = (int32_t)decoded->raw.imm[0].value.s;
    bool changes_sp = decoded->raw.modrm.mod == IS_REGISTER &&
                      decoded->raw.modrm.rm == CODE_OF_SP && !decoded->raw.rex.B &&
                      number > -(1 << 20) && number < 1 << 20;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
        return 8;
    case ZYDIS_MNEMONIC_POP:
        return -8;
    case ZYDIS_MNEMONIC_SUB:
        return changes_sp ? number : 0;
    case ZYDIS_MNEMONIC_ADD:
        return changes_sp ? -number : 0;
    default:
        return 0;
    }
}

struct instruction hotspot_decode(struct target *target, uint64_t address)
{
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    ZydisDecoder decoder = x86_64_decoder();
    ZydisDecodedInstruction decoded;
    if (!target_read(target, address, bytes, sizeof bytes) ||
        !ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, sizeof bytes, &decoded)))
        return (struct instruction){.end = address + 1, .flow = FLOW_LOST};

    uint64_t end = address + decoded.length, number = decoded.raw.imm[0].value.u;
    bool stores_fp = decoded.mnemonic == ZYDIS_MNEMONIC_MOV && decoded.opcode == STORE &&
                     decoded.raw.modrm.reg == CODE_OF_FP && decoded.raw.modrm.mod != IS_REGISTER;
    return (struct instruction){.end = end,
                                .flow = flow_of(&decoded),
                                .target = decoded.raw.imm[0].is_relative ? end + number : 0,
                                .stack_growth = stack_growth(&decoded),
                                .saves_fp = bytes[0] == PUSH + CODE_OF_FP || stores_fp,
                                .restores_fp = bytes[0] == POP + CODE_OF_FP,
                                .sets_request = bytes[0] == LOAD_NUMBER + CODE_OF_REQUEST,
                                .request = (int32_t)number};
}

static uint64_t after_distance(uint64_t end, const uint8_t *distance)
{
    int32_t number;
    memcpy(&number, distance, sizeof number);
    return end + (uint64_t)(int64_t)number;
}

/* A call is relative, or goes through R10 after the address is loaded there. */
uint64_t hotspot_callee_before(struct target *target, uint64_t address)
{
    uint8_t bytes[13];
    uint64_t callee = 0;
    target_read(target, address - sizeof bytes, bytes, sizeof bytes);
    if (memcmp(bytes, "\x49\xBA", 2) == 0 && memcmp(bytes + 10, "\x41\xFF\xD2", 3) == 0)
        memcpy(&callee, bytes + 2, sizeof callee);
    else if (bytes[8] == CALL)
        callee = after_distance(address, bytes + 9);
    return callee;
}

/* Such a call comes right after a load of its inline cache into RAX. */
bool hotspot_is_virtual_call(struct target *target, uint64_t address)
{
    return target_u16(target, address - 15) == 0xB848 && target_u8(target, address - 5) == CALL;
}

/* The stub begins by loading it into RBX. */
uint64_t hotspot_method_in_stub(struct target *target, uint64_t stub)
{
    return target_u16(target, stub) == 0xBB48 ? target_u64(target, stub + 2) : 0;
}

/* The scan is "repne scasq". */
uint64_t hotspot_search_from(struct target *target, uint64_t address)
{
    uint8_t bytes[40];
    target_read(target, address, bytes, sizeof bytes);
    const uint8_t *scan = memmem(bytes, sizeof bytes, "\xF2\x48\xAF", 3);
    return scan ? address + (uint64_t)(scan - bytes) : 0;
}

struct branch hotspot_last_branch(struct target *target, struct span code)
{
    enum { BRANCH_SIZE = 6 };
    uint8_t bytes[PAGE];
    size_t size = smaller(code.end - code.start, sizeof bytes);
    target_read(target, code.end - size, bytes, size);
    for (size_t end = size; end >= BRANCH_SIZE; end--) {
        const uint8_t *branch = bytes + end - BRANCH_SIZE;
        uint64_t after = code.end - size + end;
        if (branch[0] == ESCAPE && branch[1] >> 4 == IF_ABOVE >> 4)
            return (struct branch){after - BRANCH_SIZE, after_distance(after, branch + 2),
                                   branch[1] == IF_ABOVE_OR_EQUAL || branch[1] == IF_ABOVE};
    }
    return (struct branch){0};
}
