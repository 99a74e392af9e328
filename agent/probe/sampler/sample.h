/* What was copied from one thread of the target at one moment. */
#ifndef PROBE_SAMPLE_H
#define PROBE_SAMPLE_H

#include "agent/probe/arch/arch.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

struct sample_piece {
    uint64_t address;
    const uint8_t *bytes;
    size_t size;
};

struct sample {
    pid_t tid;
    const char *thread;   /* its name, at most 15 bytes long, or "" */
    uint64_t time;        /* on the probe's clock */
    uint64_t target_time; /* the same moment on the target's, which a time namespace shifts */
    unsigned weight;      /* how many samples of the clock it counts for; see pace.h */

    /* The registers are those with which the thread made a system call or took a fault. */
    bool is_in_kernel;

    /* The thread is blocked. Only PC, SP and the arguments of its system call are known, and the
     * other registers are 0. The unwinder works the rest out as it goes. */
    bool is_waiting;

    bool is_forked; /* The thread is in a child that the target has forked. */

    uint64_t registers[REGISTERS];
    const uint8_t *stack; /* the bytes from SP upwards */
    size_t stack_size;

    /* What was captured while the thread stood still. There is none if it had moved on. */
    const struct sample_piece *pieces;
    size_t piece_count;

    struct unwinder *unwinder;
};

static inline const void *piece_bytes(struct sample_piece piece, uint64_t address, size_t size)
{
    uint64_t offset = address - piece.address;
    return offset < piece.size && size <= piece.size - offset ? piece.bytes + offset : NULL;
}

/* Gives the copy of these bytes of the stack or of one captured piece, or NULL. */
static inline const void *sample_bytes(const struct sample *sample, uint64_t address, size_t size)
{
    const void *bytes =
        piece_bytes((struct sample_piece){sample->registers[SP], sample->stack, sample->stack_size},
                    address, size);
    for (size_t i = 0; !bytes && i < sample->piece_count; i++)
        bytes = piece_bytes(sample->pieces[i], address, size);
    return bytes;
}

/* Reads from the sample's copies. Where they do not reach, it gives zeroes and false. */
static inline bool sample_read(const struct sample *sample, uint64_t address, void *bytes,
                               size_t size)
{
    const void *copy = sample_bytes(sample, address, size);
    if (copy)
        memcpy(bytes, copy, size);
    else
        memset(bytes, 0, size);
    return copy != NULL;
}

static inline uint64_t sample_u64(const struct sample *sample, uint64_t address)
{
    uint64_t word;
    sample_read(sample, address, &word, sizeof word);
    return word;
}

#endif
