#include "stopwatch.h"

#include "agent/adapters/common/clock.h"

/* The CPU clock takes a system call, so it is read about this often at most. */
enum { CPU_CLOCK_PERIOD = 1000000 };

void stopwatch_start(stopwatch *self)
{
    self->started = clock_nanoseconds(CLOCK_MONOTONIC);
    if (self->started - self->cpu_read_at > CPU_CLOCK_PERIOD) {
        self->cpu = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
        self->cpu_read_at = self->started;
    }
}

uint64_t stopwatch_read(const stopwatch *self)
{
    uint64_t elapsed = clock_nanoseconds(CLOCK_MONOTONIC) - self->started;
    if (elapsed <= CPU_CLOCK_PERIOD)
        return elapsed;
    uint64_t busy = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - self->cpu;
    return busy < elapsed ? busy : elapsed;
}
