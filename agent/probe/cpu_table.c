#include "agent/probe/cpu_table.h"

#include <stdlib.h>

/* /proc gives system time in steps of 10 ms, so user time is no more exact than that. */
#define CLOCK_ERROR (20 * MILLISECOND)

void cpu_table_close(struct cpu_table *table)
{
    free(table->waiting.items);
}

void cpu_table_add_samples(struct cpu_table *table, struct cpu_cells cells, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        PUSH(table->waiting) = cells;
}

static void add_to_state(struct cpu_table *table, enum cpu_state state, uint64_t time)
{
    if (time)
        profile_add_time(profile_state_cells(table->profile, state, NULL), time);
}

/* The samples may stand for somewhat more than their periods: their number varies by chance, and so
 * does the kernel's own split of user and system time, the more so the more system time there is.
 */
static void share_among_samples(struct cpu_table *table, uint64_t system)
{
    size_t count = table->waiting.count;
    uint64_t nominal = count * table->period;
    uint64_t most = nominal + nominal / 20 + smaller(system / 4, nominal) + 2 * table->period;
    uint64_t time = smaller(table->unshared, most);
    if (!count || !time)
        return;
    for (size_t i = 0; i < count; i++)
        profile_add_time(table->waiting.items[i], time / count + (i < time % count));
    table->unshared -= time;
    table->waiting.count = 0;
}

void cpu_table_settle(struct cpu_table *table, uint64_t user, uint64_t system, bool is_last)
{
    add_to_state(table, CPU_KERNEL, system);
    table->unshared += user;
    table->user += user;
    share_among_samples(table, system);
    uint64_t held = smaller(table->unshared, is_last ? 0 : larger(CLOCK_ERROR, 4 * table->period));
    add_to_state(table, CPU_UNKNOWN, table->unshared - held);
    table->unsampled += table->unshared - held;
    table->unshared = held;
}

bool cpu_table_lacks_samples(const struct cpu_table *table)
{
    return table->unsampled > larger(table->user / 4, SECOND / 5);
}
