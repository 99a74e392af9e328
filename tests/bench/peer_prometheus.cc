// prometheus-cpp's counters, for increment.c.
#include <prometheus/counter.h>

extern "C" {

void *peer_counter(int index)
{
    // A cache line each, as jittop's parts have, so that only true sharing is measured.
    struct alignas(64) Padded {
        prometheus::Counter counter;
    };
    static Padded counters[8];
    return &counters[index].counter;
}

void peer_increment(void *const *counters, int count, long rounds)
{
    for (long round = 0; round < rounds; round++)
        for (int i = 0; i < count; i++)
            static_cast<prometheus::Counter *>(counters[i])->Increment();
}

double peer_value(void *counter)
{
    return static_cast<prometheus::Counter *>(counter)->Value();
}
}
