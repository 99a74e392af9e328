#include "agent/adapters/node/inside/budget.h"

#include "agent/adapters/common/clock.h"

/* A start is the busiest time for the JIT, so the savings of a calm time may be spent in a burst.
 * The first of them are an advance. */
enum { ONE_PART_IN = 25, ADVANCE = 15000000, MOST_SAVED = 100000000, SETTLED_EVERY = 200000 };

bool budget_spend(struct budget *budget, uint64_t nanoseconds)
{
    if (atomic_fetch_add(&budget->unsettled, nanoseconds) + nanoseconds < SETTLED_EVERY)
        return !budget->is_exhausted;
    uint64_t now = clock_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
    uint64_t longest_credit = (uint64_t)ONE_PART_IN * MOST_SAVED;
    if (now > budget->paid_until + longest_credit)
        budget->paid_until = now - longest_credit;
    budget->paid_until += ONE_PART_IN * atomic_exchange(&budget->unsettled, 0);
    if (budget->paid_until > now + (uint64_t)ONE_PART_IN * ADVANCE)
        budget->is_exhausted = true;
    return !budget->is_exhausted;
}

bool budget_recover(struct budget *budget)
{
    if (budget->is_exhausted && budget->paid_until <= clock_nanoseconds(CLOCK_PROCESS_CPUTIME_ID))
        budget->is_exhausted = false;
    return !budget->is_exhausted;
}
