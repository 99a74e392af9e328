/* Performance Co-Pilot's memory-mapped counters, for increment.c. */
#include <pcp/pmapi.h>

#include <pcp/mmv_stats.h>

static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h"};
static void *map;

void *peer_counter(int index)
{
    if (!map) {
        mmv_registry_t *registry = mmv_stats_registry("bench", 1, 0);
        for (int i = 0; i < 8; i++)
            mmv_stats_add_metric(registry, names[i], i + 1, MMV_TYPE_U64, MMV_SEM_COUNTER,
                                 (pmUnits)MMV_UNITS(0, 0, 1, 0, 0, 0), 0, "", "");
        if (!(map = mmv_stats_start(registry)))
            abort();
    }
    return mmv_lookup_value_desc(map, names[index], NULL);
}

void peer_increment(void *const *counters, int count, long rounds)
{
    for (long round = 0; round < rounds; round++)
        for (int i = 0; i < count; i++)
            mmv_inc(map, counters[i]);
}

double peer_value(void *counter)
{
    return (double)((pmAtomValue *)counter)->ull;
}
