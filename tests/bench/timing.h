#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include <time.h>

static inline double nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

#endif
