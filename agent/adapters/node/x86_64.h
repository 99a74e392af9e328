/* What V8's code for x86-64 keeps in its registers, and how it enters and leaves a frame. */
#ifndef NODE_X86_64_H
#define NODE_X86_64_H

#include "agent/probe/arch/x86_64.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    ROOTS_REGISTER = R13,   /* It points near the start of the isolate. */
    CLOSURE_REGISTER = RDI, /* the function that is being called */
    OFFSET_REGISTER = R9,   /* that of the bytecode, in a handler */
    RECEIVER_REGISTER = RDX /* An inline cache leaves its object here for most of its time. */
};

/* These hold the second and the third argument of Deoptimizer::New. */
enum { EXIT_KIND_REGISTER = RSI, EXIT_ADDRESS_REGISTER = RDX };

/* Each exit of optimised code is one call of this size. */
enum { EXIT_SIZE = 4 };

/* These are slots of the frame through which C++ calls JavaScript. They hold the frame that had
 * left JavaScript before, by an ordinary call and by a fast one. */
enum { ENTRY_EARLIER_EXIT = -64, ENTRY_EARLIER_FAST_CALL = -72 };

/* The last two arguments of a regular expression's code are this far above its frame pointer. */
enum { REGEXP_ARGUMENTS = 24 };

/* Gives how many of the first bytes of optimised code run before it has a frame. */
static inline uint32_t prologue_size(const uint8_t *code, size_t size)
{
    static const uint8_t enter[] = {0x55, 0x48, 0x89, 0xe5}; /* push rbp; mov rbp, rsp */
    const uint8_t *found = memmem(code, size, enter, sizeof enter);
    return found ? (uint32_t)(found + sizeof enter - code) : 0;
}

enum { LONGEST_EPILOGUE = 28 };

/* Says whether optimised code has left its frame, from the bytes before its next instruction. To
 * drop its arguments it moves the return address to a register, which goes to `holder`. */
static inline bool has_left_frame(const uint8_t before[LONGEST_EPILOGUE], int *holder)
{
    static const uint8_t leave[] = {0x48, 0x8b, 0xe5, 0x5d}; /* mov rsp, rbp; pop rbp */
    enum { REX = 0x41, POP = 0x58, PUSH = 0x50, COMPARE = 0x83 };
    const uint8_t *end = before + LONGEST_EPILOGUE;
    const uint8_t *at = memmem(before, LONGEST_EPILOGUE, leave, sizeof leave);
    *holder = -1;
    if (!at || (at += sizeof leave) == end)
        return at != NULL;
    if (end - at < 2 || at[1] != COMPARE)
        return false;
    for (; at + 2 <= end; at++) {
        if (at[0] == REX && (at[1] & ~7) == POP) {
            *holder = R8 + (at[1] & 7);
        } else if (at[0] == REX && (at[1] & ~7) == PUSH) {
            *holder = -1;
            return at + 2 == end;
        }
    }
    return true;
}

#endif
