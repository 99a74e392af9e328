/* What the kernel copied from one thread of the target at one moment. */
#ifndef PROBE_SAMPLE_H
#define PROBE_SAMPLE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

/* The registers of x86-64, by DWARF's numbers. */
enum {
    RAX,
    RDX,
    RCX,
    RBX,
    RSI,
    RDI,
    RBP,
    RSP,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    RIP,
    REGISTERS
};

enum { ALL_REGISTERS = (1 << REGISTERS) - 1 };

struct sample {
    pid_t tid;
    const char *thread; /* its name, at most 15 bytes long, or "" */
    uint64_t time;      /* on CLOCK_MONOTONIC */
    unsigned weight;    /* how many samples of the clock it counts for; see pace.h */
    uint64_t registers[REGISTERS];
    const uint8_t *stack; /* the bytes from RSP upwards */
    size_t stack_size;
    struct unwinder *unwinder;
};

/* Reads from the copy of the stack. Where that does not reach, it gives zeroes and false. */
static inline bool sample_read(const struct sample *sample, uint64_t address, void *bytes,
                               size_t size)
{
    uint64_t offset = address - sample->registers[RSP];
    bool is_inside = offset < sample->stack_size && size <= sample->stack_size - offset;
    if (is_inside)
        memcpy(bytes, sample->stack + offset, size);
    else
        memset(bytes, 0, size);
    return is_inside;
}

static inline uint64_t sample_u64(const struct sample *sample, uint64_t address)
{
    uint64_t word;
    sample_read(sample, address, &word, sizeof word);
    return word;
}

#endif
