#include "stopwatch.h"

#include <time.h>

/* The CPU clock takes a system call, so it is read about this often at most. */
enum { CPU_CLOCK_PERIOD = 1000000 };

static uint64_t nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void stopwatch_start(stopwatch *self)
{
    self->started = nanoseconds(CLOCK_MONOTONIC);
    if (self->started - self->cpu_read_at > CPU_CLOCK_PERIOD) {
        self->cpu = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
        self->cpu_read_at = self->started;
    }
}

uint64_t stopwatch_read(const stopwatch *self)
{
    uint64_t elapsed = nanoseconds(CLOCK_MONOTONIC) - self->started;
    if (elapsed <= CPU_CLOCK_PERIOD)
        return elapsed;
    uint64_t busy = nanoseconds(CLOCK_THREAD_CPUTIME_ID) - self->cpu;
    return busy < elapsed ? busy : elapsed;
}
