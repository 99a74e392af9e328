/* Clocks in nanoseconds, which is the unit of every time in jittop.h. */
#ifndef JITTOP_ADAPTERS_CLOCK_H
#define JITTOP_ADAPTERS_CLOCK_H

#include <stdint.h>
#include <time.h>

enum { NANOSECONDS_PER_SECOND = 1000000000 };

static inline uint64_t clock_nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

#endif
