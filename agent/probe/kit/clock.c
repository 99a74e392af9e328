#include "agent/probe/kit/clock.h"

#include "proto/protocol.h"

uint64_t probe_now(void)
{
    return clock_now();
}
