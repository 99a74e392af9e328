/* The code ranges that the host has named. No viewer is told of them: the probe reads them from
 * outside, so they cost nothing while nobody samples. An ELF note, which stripping keeps, leads to
 * the list. A probe may be newer than the host's library, so this layout is frozen. */
#ifndef AGENT_NAMED_CODE_H
#define AGENT_NAMED_CODE_H

#include <stdint.h>

/* The note holds a signed 32-bit offset from that offset's own address to the list. */
#define NAMED_CODE_NOTE "jittop"

/* A forgotten range stays in the list for a while, for the samples that are not yet resolved. */
enum { MOST_NAMED_RANGES = 200000, KEPT_FORGOTTEN = 4096 };
enum { NAMED_TIER, NAMED_FUNCTION, NAMED_FILE, NAMED_OPCODE, NAMED_TEXTS };

struct named_range {
    uint64_t start, end;
    uint64_t serial; /* It rises from 1 with each range, and becomes 0 before this is freed. */
    struct named_range *older, *newer, *next_forgotten;
    uint64_t named, forgotten; /* on CLOCK_MONOTONIC; the second is 0 while the name holds */
    uint64_t line;
    uint32_t state;
    uint32_t texts_size;
    char texts[]; /* Each of NAMED_TEXTS ends with a NUL, and an absent one is empty. */
};

struct named_code {
    struct named_range *newest;
    uint64_t count; /* of the ranges that are not forgotten */

    /* The probe does not read the rest. */
    uint64_t last_serial, forgotten_count;
    struct named_range *first_forgotten, *last_forgotten;
    void *tree; /* of tsearch, by address */
};

/* Orders two structs that begin with a start and an end. Those that overlap count as equal. */
static inline int compare_ranges(const void *left, const void *right)
{
    const uint64_t *a = left, *b = right;
    return a[1] <= b[0] ? -1 : a[0] >= b[1];
}

#endif
