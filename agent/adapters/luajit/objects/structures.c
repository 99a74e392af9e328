#include "structures.h"

/* These are 2^52 + 2^51, 2^64 and -2^64, in an order that differs between releases. */
static bool has_constants(const struct compiler *candidate)
{
    static const uint64_t expected[] = {0x4338000000000000, 0x43f0000000000000, 0xc3f0000000000000};
    const uint64_t *found = candidate->constants;
    for (size_t i = 0; i < 3; i++)
        if (found[0] != expected[i] && found[1] != expected[i] && found[2] != expected[i])
            return false;
    return true;
}

static bool is_consistent(const struct compiler *candidate)
{
    return candidate->trace_slots <= UINT16_MAX && candidate->next_penalty < PENALTIES &&
           !candidate->traces == !candidate->trace_slots &&
           !candidate->area == !candidate->all_area_bytes && candidate->all_area_bytes % 4096 == 0;
}

size_t luajit_find_compiler(const void *bytes)
{
    for (size_t offset = sizeof(struct global_state); offset < COMPILER_WITHIN; offset += 8) {
        const struct compiler *candidate = (const void *)((const char *)bytes + offset);
        if (has_constants(candidate) && is_consistent(candidate))
            return offset;
    }
    return 0;
}

const struct penalty *luajit_penalty_at(const struct compiler *compiler, uint64_t start)
{
    for (size_t i = 0; i < PENALTIES; i++)
        if (compiler->penalties[i].start == start)
            return &compiler->penalties[i];
    return NULL;
}

/* The reasons that concern the turns of loops often pass by themselves. */
bool luajit_is_hopeless(const struct penalty *penalty)
{
    enum { AFTER_FOUR_ABORTS = 512, LEAVING_LOOP = 8, UNROLL_LIMIT = 10 };
    return penalty && penalty->delay >= AFTER_FOUR_ABORTS &&
           (penalty->reason < LEAVING_LOOP || penalty->reason > UNROLL_LIMIT);
}

/* The parameters moved up by one in 2023, into what was padding. */
int32_t luajit_parameter(const struct compiler *compiler, unsigned which)
{
    return compiler->parameters[which + (compiler->parameters[PARAMETERS] != 0)];
}
