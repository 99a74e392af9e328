#include "agent/probe/profile/budget.h"

#include "proto/protocol.h"

enum {
    WINDOW = 1000,
    MOST_KEYS = 24000, /* A window ends early with so many, as deep stacks bring. */
    FEWEST_REQUESTS = 4,
    MOST_REQUESTS = WINDOW / 20,
    STEPS = 200 /* Overdrawing by one of so many parts of the budget asks for one more request. */
};

struct budget budget_of(size_t bytes)
{
    return (struct budget){.bytes = bytes, .requests = ADDRESS_MAP(unsigned)};
}

void budget_close(struct budget *budget)
{
    address_map_clear(&budget->requests);
}

void budget_count_sample(struct budget *budget)
{
    if (++budget->samples < WINDOW && budget->requests.count < MOST_KEYS)
        return;
    address_map_clear(&budget->requests);
    budget->samples = 0;
}

bool budget_admits(struct budget *budget, uint64_t key)
{
    if (budget->spent < budget->bytes)
        return true;
    size_t steps = (budget->spent - budget->bytes) * STEPS / budget->bytes;
    unsigned *requests = address_map_add(&budget->requests, key);
    bool admits = ++*requests >= smaller(FEWEST_REQUESTS + steps, MOST_REQUESTS);
    budget->has_refused |= !admits;
    return admits;
}
