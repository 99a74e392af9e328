/* How PHP's interpreter and JIT use this processor. */
#ifndef PHP_X86_64_H
#define PHP_X86_64_H

#include "agent/probe/target/target.h"

/* A build by GCC keeps the present frame and instruction in these, through all of its helpers. */
enum { FRAME_REGISTER = R14, INSTRUCTION_REGISTER = R15 };

/* An exit's stub pushes its number within a group, and jumps to code that adds the group's first.
 * The last stub of a group needs no jump. Gives false if the address is no such stub. */
static inline bool read_exit_stub(struct target *target, uint64_t address, uint32_t *number)
{
    enum { PUSH_BYTE = 0x6a, SHORT_JUMP = 0xeb, ADD_BYTE = 0x24048348, ADD_WORD = 0x24048148 };
    uint8_t stub[4];
    if (!target_read(target, address, stub, sizeof stub) || stub[0] != PUSH_BYTE)
        return false;
    uint64_t tail = stub[2] == SHORT_JUMP ? address + 4 + stub[3] : address + 2;
    uint32_t add = target_u32(target, tail), first = target_u32(target, tail + 4);
    *number = stub[1] + (add == ADD_BYTE ? first & UINT8_MAX : first);
    return add == ADD_BYTE || add == ADD_WORD;
}

#endif
