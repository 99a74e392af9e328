/* The machine code with which an exit's stub logs, and the code that we put in its place. */
#ifndef JITTOP_JAVASCRIPTCORE_INSIDE_X86_64_H
#define JITTOP_JAVASCRIPTCORE_INSIDE_X86_64_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { LOG_CALL_SIZE = 36 };

/* The call saves three registers, loads an address into each, and calls through the first. */
static inline bool is_log_call(const uint8_t code[LOG_CALL_SIZE])
{
    return !memcmp(code, "\x50\x50\x48\xb8", 4) && !memcmp(code + 12, "\x52\x48\xba", 3) &&
           !memcmp(code + 23, "\x53\x48\xbb", 3) && !memcmp(code + 34, "\xff\xd0", 2);
}

/* Writes code of the same size that adds 1 to two counters. It changes only the flags, which no
 * stub reads. */
static inline void emit_counting(uint8_t code[LOG_CALL_SIZE], uint64_t *const counters[2])
{
    uint8_t *next = mempcpy(code, "\x50", 1); /* push %rax */
    for (size_t i = 0; i < 2; i++) {
        next = mempcpy(next, "\x48\xb8", 2); /* movabs $COUNTER, %rax */
        next = mempcpy(next, &counters[i], sizeof *counters);
        next = mempcpy(next, "\xf0\x48\xff\x00", 4); /* lock incq (%rax) */
    }
    next = mempcpy(next, "\x58", 1);                           /* pop %rax */
    memset(next, 0x90, (size_t)(code + LOG_CALL_SIZE - next)); /* nop */
}

#endif
