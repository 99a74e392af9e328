/* How .NET describes its frames on this processor: with the unwind codes of Windows. */
#ifndef DOTNET_X86_64_H
#define DOTNET_X86_64_H

#include "agent/probe/arch/code.h"

/* The system call futex takes its time limit in this register. */
enum { FUTEX_TIMEOUT_REGISTER = R10 };

/* How to leave a frame. The offsets are from FP if `is_from_fp`, and else from SP. */
struct way_out {
    bool is_from_fp, has_saved_fp;
    int64_t return_address, saved_fp;
};

enum {
    PUSH_REGISTER,
    ALLOCATE_LARGE,
    ALLOCATE_SMALL,
    SET_FRAME,
    SAVE,
    SAVE_FAR,
    SAVE_XMM = 8,
    SAVE_XMM_FAR,
    SET_FRAME_FAR = 11
};
enum { ENCODED_RBP = 5 };

/* Undoes those steps of a prologue that were done `offset` bytes into its function. */
static inline struct way_out read_unwind_codes(struct target *target, uint64_t codes,
                                               uint64_t offset)
{
    static const uint8_t slots[16] = {
        [ALLOCATE_LARGE] = 1, [SAVE] = 1,         [SAVE_FAR] = 2,
        [SAVE_XMM] = 1,       [SAVE_XMM_FAR] = 2, [SET_FRAME_FAR] = 2};
    struct way_out way = {0};
    uint64_t end = codes + 4 + 2 * (uint64_t)target_u8(target, codes + 2);
    for (uint64_t at = codes + 4; at < end;) {
        uint8_t step = target_u8(target, at + 1) & 15, detail = target_u8(target, at + 1) >> 4;
        uint64_t operand = at + 2;
        bool is_done = target_u8(target, at) <= offset;
        at += 2 * (uint64_t)(1 + slots[step] + (step == ALLOCATE_LARGE && detail));
        if (is_done && step == PUSH_REGISTER && detail == ENCODED_RBP) {
            way.has_saved_fp = true;
            way.saved_fp = way.return_address;
        }
        if (is_done && (step == SET_FRAME || step == SET_FRAME_FAR)) {
            way.is_from_fp = true;
            way.return_address =
                -16 * (int64_t)(step == SET_FRAME ? (uint32_t)target_u8(target, codes + 3) >> 4
                                                  : target_u32(target, operand));
        } else if (is_done && step == ALLOCATE_LARGE) {
            way.return_address +=
                detail ? target_u32(target, operand) : 8 * (int64_t)target_u16(target, operand);
        } else if (is_done && step <= ALLOCATE_SMALL) {
            way.return_address += 8 + (step == ALLOCATE_SMALL ? 8 * detail : 0);
        }
    }
    return way;
}

/* The codes do not cover an epilogue, which pops registers and then returns or leaves by a jump. */
static inline bool read_epilogue(struct target *target, uint64_t at, struct span method,
                                 struct way_out *way)
{
    enum { REX_B = 0x41, REX_W = 0x48, POP = 0x58, RETURN = 0xc3, MOST_POPS = 8 };
    struct way_out found = {0};
    for (int i = 0; i < MOST_POPS; i++, found.return_address += 8) {
        bool is_high = target_u8(target, at) == REX_B;
        uint8_t number = (uint8_t)(target_u8(target, at + is_high) - POP);
        if (number >= 8)
            break;
        if (!is_high && number == ENCODED_RBP)
            found = (struct way_out){false, true, found.return_address, found.return_address};
        at += 1 + (uint64_t)is_high;
    }
    struct instruction_facts last;
    if (!code_facts(target, at, &last) || !last.ends_path)
        return false;
    /* A jump through a register is a tail call only with this prefix, and else a switch. */
    uint8_t first = target_u8(target, at);
    if (!found.return_address && first != RETURN && (first & ~1) != REX_W && !last.constant &&
        (!last.destination || span_has(method, last.destination)))
        return false;
    *way = found;
    return true;
}

/* This is push rbp; mov rbp, rsp; mov eax, 2; pop rbp; ret. */
#define RETURNS_TWO "\x55\x48\x89\xe5\xb8\x02\x00\x00\x00\x5d\xc3"

#endif
