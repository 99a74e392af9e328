/* The registers and the machine code of JavaScriptCore on x86-64, as the reader needs them. */
#ifndef JITTOP_JAVASCRIPTCORE_X86_64_H
#define JITTOP_JAVASCRIPTCORE_X86_64_H

#include "agent/probe/arch/x86_64.h"
#include "agent/probe/target/target.h"
#include "layout.h"

#include <string.h>

/* The interpreter keeps the start of the bytecode, and its offset in it, in these. */
enum { BYTECODE_REGISTER = R13, OFFSET_REGISTER = R8 };

/* Guards lead to an instruction that names the exit and one that jumps, which take this much. */
enum { DFG_EXIT_RAMP = 11, FTL_EXIT_RAMP = 10 };

/* ---- The library's own code ---------------------------------------------------------------- */

/* Gives the address that an instruction of 7 bytes refers to, by the distance in its last 4. */
static inline uint64_t operand_address(struct target *target, uint64_t instruction)
{
    return instruction + 7 + (uint64_t)(int64_t)(int32_t)target_u32(target, instruction + 3);
}

/* These give 0 unless the instruction is `lea ADDRESS(%rip), REGISTER` or `movaps %xmm0, ...`. */
static inline uint64_t address_loaded_at(struct target *target, uint64_t instruction)
{
    return target_u8(target, instruction + 1) == 0x8d ? operand_address(target, instruction) : 0;
}

static inline uint64_t address_cleared_at(struct target *target, uint64_t instruction)
{
    bool is_store = (target_u32(target, instruction) & 0xffffff) == 0x05290f;
    return is_store ? operand_address(target, instruction) : 0;
}

/* Gives the result of a function that only returns a constant, or 0. */
static inline unsigned constant_function(struct target *target, uint64_t function)
{
    if (target_u32(target, function) == 0xfa1e0ff3) /* endbr64 */
        function += 4;
    bool is_constant =
        target_u8(target, function) == 0xb8 && target_u8(target, function + 5) == 0xc3;
    return is_constant ? target_u32(target, function + 1) : 0;
}

/* The helper that cuts a double to 32 bits is short. It takes the bias of 1023 from the exponent,
 * and compares the rest with 83, past which no bit is left. */
static inline bool is_truncation(struct target *target, struct span function)
{
    uint8_t code[64];
    if (function.end - function.start > 160 || !target_read(target, function.start, code, 64))
        return false;
    const uint8_t *bias = memmem(code, sizeof code - 3, "\x01\xfc\xff\xff", 4);
    return bias && bias[4] == 0x83 && bias[6] == 83;
}

/* ---- Generated code ------------------------------------------------------------------------ */

/* As a function begins and as it returns, the frame pointer is still or again its caller's. This
 * then gives the one that it has in between, and otherwise 0. */
static inline uint64_t frame_pointer_at_edge(struct target *target, uint64_t pc, uint64_t sp)
{
    uint32_t code = target_u32(target, pc);
    if ((uint8_t)code == 0x55 || (uint8_t)code == 0xc3) /* push %rbp; ret */
        return sp - sizeof sp;
    return (code & 0xffffff) == 0xe58948 ? sp : 0; /* mov %rsp, %rbp */
}

/* Gives 0 unless the instruction is `movabs $CONSTANT, REGISTER`. */
static inline uint64_t constant_loaded_at(struct target *target, uint64_t instruction)
{
    bool is_load = (target_u16(target, instruction) & 0xf8fe) == 0xb848;
    return is_load ? target_u64(target, instruction + 2) : 0;
}

/* The next two look at this many bytes. */
enum { MARK_SIZE = 7 };

/* Gives the target of a conditional jump with 32 bits of distance, or else 0. */
static inline uint64_t guard_target(const uint8_t *code, uint64_t address)
{
    int32_t distance;
    memcpy(&distance, code + 2, sizeof distance);
    return code[0] == 0x0f && code[1] >> 4 == 8 ? address + 6 + (uint64_t)(int64_t)distance : 0;
}

/* That is `movl $CALL_SITE, 36(%rbp)`. */
static inline bool is_call_site_store(const uint8_t *code, uint32_t *call_site)
{
    memcpy(call_site, code + 3, sizeof *call_site);
    return code[0] == 0xc7 && code[1] == 0x45 && code[2] == FRAME_CALL_SITE;
}

/* Tells whether `movl $CALL_SITE, 36(%rbp)` comes shortly before a call. */
static inline bool stores_call_site(struct target *target, uint64_t call, uint32_t call_site)
{
    uint8_t code[128], store[7] = {0xc7, 0x45, FRAME_CALL_SITE};
    memcpy(store + 3, &call_site, sizeof call_site);
    target_read(target, call - sizeof code, code, sizeof code);
    return memmem(code, sizeof code, store, sizeof store);
}

/* Gives the target of a jump that ends at `end`, if its opcode is one of these two, or else 0. */
static inline uint64_t jump_target(struct target *target, uint64_t end, uint8_t near, uint8_t far)
{
    if (target_u8(target, end - 5) == far)
        return end + (uint64_t)(int64_t)(int32_t)target_u32(target, end - 4);
    uint64_t distance = (uint64_t)(int64_t)(int8_t)target_u8(target, end - 1);
    return target_u8(target, end - 2) == near ? end + distance : 0;
}

/* Compiled code cuts a double with `cvttsd2si; cmp; je`. The `je` leads to a detour, which saves
 * registers, calls the helper and jumps back. This finds both parts from that call. */
static inline bool find_truncation(struct target *target, uint64_t call, struct span parts[2])
{
    enum { LONGEST_HALF = 160, ATTEMPT = 18 };
    for (uint64_t end = call + 3; end < call + LONGEST_HALF; end++) {
        uint64_t back = jump_target(target, end, 0xeb, 0xe9);
        uint64_t start = back ? jump_target(target, back, 0x74, 0x84) : 0;
        if (start && call - start < LONGEST_HALF) {
            parts[0] = (struct span){back - ATTEMPT, back + 1};
            parts[1] = (struct span){start, end};
            return true;
        }
    }
    return false;
}

/* The thunk for calls that have met too many callees begins by adding 1 to a count at an offset
 * from %rdx, and ends its usual path with `jmp *%r8`. Like all code it begins at a round address.
 */
static inline bool is_in_virtual_call(struct target *target, uint64_t address)
{
    enum { ALIGNMENT = 16, LONGEST = 128 };
    uint8_t code[LONGEST];
    for (uint64_t start = address - address % ALIGNMENT; address - start < LONGEST;
         start -= ALIGNMENT) {
        target_read(target, start, code, sizeof code);
        if ((code[0] != 0xff && code[0] != 0x83) || code[1] != 0x42)
            continue;
        const uint8_t *jump = memmem(code, sizeof code, "\x41\xff\xe0", 3);
        return jump && start + (uint64_t)(jump - code) >= address;
    }
    return false;
}

/* A look-up in the megamorphic cache tries a table of 2048 entries and then one of 512. This finds
 * where a hash is masked with one less than that and multiplied by the size of an entry. */
static inline const uint8_t *find_lookup_step(const uint8_t *code, const uint8_t *end,
                                              uint32_t entries)
{
    uint32_t mask = entries - 1, size = LOOKUP_SIZE;
    const uint8_t *step = memmem(code, (size_t)(end - code), &mask, sizeof mask);
    return step && end - step >= 12 && memmem(step + 4, 8, &size, sizeof size) ? step : NULL;
}

/* Tells whether an address is within such a look-up in compiled code. If so, `name` becomes the
 * string that it looks for, or 0. The last step loads the cache and then that into %r11. */
static inline bool is_in_lookup(struct target *target, uint64_t address, uint64_t *name)
{
    enum { REACH = 320, BEFORE_FIRST = 16, AFTER_SECOND = 76 };
    uint8_t code[2 * REACH];
    const uint8_t *here = code + REACH, *end = code + sizeof code, *first = NULL;
    target_read(target, address - REACH, code, sizeof code);
    for (const uint8_t *next = code;
         (next = find_lookup_step(next, end, 2048)) && next <= here + BEFORE_FIRST; next++)
        first = next;
    const uint8_t *second = first ? find_lookup_step(first, end, 512) : NULL;
    if (!second || second - first > REACH || here > second + AFTER_SECOND)
        return false;
    const uint8_t *load = end - second >= AFTER_SECOND ? memmem(second, 16, "\x49\xbb", 2) : NULL;
    load = load ? memmem(load + 10, 32, "\x49\xbb", 2) : NULL;
    *name = 0;
    if (load)
        memcpy(name, load + 2, sizeof *name);
    return true;
}

#endif
