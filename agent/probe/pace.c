#include "agent/probe/pace.h"

#include "proto/protocol.h"

/* The budget is a little under the promise, so that any few seconds keep it. */
enum { BUDGET_DIVISOR = 125, MOST_CREDIT = 5 * MILLISECOND, MOST_DEBT = 10 * MOST_CREDIT };

struct run {
    uint64_t *cell;
    unsigned length;
};

struct pace pace_for(unsigned hz)
{
    return (struct pace){.period = hz && hz <= HIGHEST_PACED_HZ ? SECOND / hz : 0,
                         .stride = 1,
                         .runs = ADDRESS_MAP(struct run)};
}

void pace_close(struct pace *pace)
{
    address_map_clear(&pace->runs);
}

void pace_update(struct pace *pace, uint64_t now, uint64_t cost)
{
    if (pace->period && pace->samples_at_update >= UNPACED_SAMPLES) {
        uint64_t sampled = (pace->samples - pace->samples_at_update) * pace->period;
        uint64_t earned = larger(sampled, now - pace->time_at_update) / BUDGET_DIVISOR;
        int64_t credit = pace->credit + (int64_t)earned - (int64_t)(cost - pace->cost_at_update);
        pace->credit = credit > MOST_CREDIT  ? MOST_CREDIT
                       : credit < -MOST_DEBT ? -MOST_DEBT
                                             : credit;
        pace->stride = pace->credit >= 0 ? 1 : pace->credit >= -MOST_CREDIT ? 2 : 4;
    }
    pace->samples_at_update = pace->samples;
    pace->time_at_update = now;
    pace->cost_at_update = cost;
    address_map_clear(&pace->runs);
}

uint64_t **pace_next_cell(struct pace *pace, uint64_t thread)
{
    struct run *run = address_map_add(&pace->runs, thread);
    pace->samples++;
    if (run->length++ % pace->stride == 0)
        run->cell = NULL;
    return &run->cell;
}
