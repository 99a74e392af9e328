#include "agent/probe/pace.h"

#include "proto/protocol.h"

#include <stdlib.h>

/* There is credit enough for a reader to index a new library now and then. */
enum { BUDGET_DIVISOR = 33, MOST_CREDIT = 100 * MILLISECOND, MOST_DEBT = 2 * MOST_CREDIT };

struct pace pace_for(unsigned hz)
{
    return (struct pace){.period = hz && hz <= HIGHEST_PACED_HZ ? SECOND / hz : 0, .stride = 1};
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
}

unsigned pace_weigh_sample(struct pace *pace)
{
    if (pace->group.left == 0) {
        pace->group.size = pace->group.left = pace->stride;
        pace->group.chosen = (unsigned)random() % pace->stride;
    }
    pace->samples++;
    return --pace->group.left == pace->group.chosen ? pace->group.size : 0;
}
