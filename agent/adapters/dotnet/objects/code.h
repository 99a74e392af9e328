/* Finds the compiled method around an address, whether the JIT made it or it came precompiled. */
#ifndef DOTNET_CODE_H
#define DOTNET_CODE_H

#include "agent/adapters/dotnet/layout.h"

enum tier {
    TIER_0,
    TIER_1,
    TIER_OSR,
    TIER_FULL,
    TIER_0_INSTRUMENTED,
    TIER_1_INSTRUMENTED,
    TIER_MINIMAL,
    TIER_DYNAMIC,
    TIER_PRECOMPILED,
    TIERS
};

extern const char *const dotnet_tier_names[TIERS];

/* A range of addresses that the runtime has set aside for code. */
struct section {
    struct span span;
    uint32_t flags, unused;
    uint64_t manager, precompiled_module, heap;
};

enum { SECTION_IS_COLLECTIBLE = 1 };

struct code_heap {
    uint64_t next, allocator;
    struct span used;
    uint64_t base, starts; /* `starts` has a nibble for each 32 bytes from `base` on. */
};

enum { BYTES_FOR_A_WORD_OF_STARTS = 256 };

struct code {
    struct span span; /* of the method and its handlers */
    uint64_t method;
    uint64_t debug_info; /* or 0 */
    bool is_precompiled, may_be_freed;

    /* This is the method itself or the one handler that holds the address. */
    uint64_t part_start, unwind_codes;
};

bool dotnet_section_at(const struct layout *layout, uint64_t address, struct section *section);

/* Gives false for a stub, and for an address that is not the runtime's. */
bool dotnet_code_at(const struct layout *layout, uint64_t address, struct code *code);

/* Tells a stub from a method that has been freed, where there is no method. */
bool code_is_stub(const struct layout *layout, uint64_t address);

/* Gives the JIT's method that starts at `start` and holds `address`. */
bool code_starting_at(const struct layout *layout, const struct section *section, uint64_t start,
                      uint64_t address, struct code *code);

/* Gives the offset of the method that starts in one of the eight parts which a word of a heap's
 * `starts` covers, or -1. */
int start_in_word(uint32_t word, unsigned part);

enum tier code_tier(const struct layout *layout, const struct code *code);

#endif
