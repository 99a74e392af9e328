/* probe_host spin|wake|switch THREADS
 *
 * A process that counts as a JIT, with so many more threads that each work a little every second.
 * For each line of input it works for a moment, and prints a figure that rises with what being
 * sampled costs it. */
#include "timing.h"

#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* A pause between these nanoseconds is an interrupt. A longer one is another process's turn. */
enum { SHORTEST_PAUSE = 500, LONGEST_PAUSE = 200000 };

enum { SPIN_NANOSECONDS = 200000000, STACK_IN_USE = 8192 };
enum { WAKE_UPS = 60000, WAKE_UPS_A_SECOND = 20000, YIELDS = 600000 };

/* Gives the time that it ran, over the time that it was not interrupted. Unlike the speed of some
 * work, this is exact to a hundredth of a percent. */
static double spin(double duration)
{
    double running = 0, interrupted = 0;
    for (double before = nanoseconds(CLOCK_MONOTONIC); running + interrupted < duration;) {
        double now = nanoseconds(CLOCK_MONOTONIC), pause = now - before;
        if (pause < LONGEST_PAUSE)
            *(pause < SHORTEST_PAUSE ? &running : &interrupted) += pause;
        before = now;
    }
    return 1 + interrupted / running;
}

static void *work_a_little(void *data)
{
    for (usleep((unsigned)random() % 1000000);; sleep(1))
        spin(100000);
    return data;
}

/* Sleeps and wakes as a busy server does. Gives the share of a CPU that this takes. */
static double wake_often(void)
{
    double start = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    prctl(PR_SET_TIMERSLACK, 1);
    for (int i = 0; i < WAKE_UPS; i++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000000 / WAKE_UPS_A_SECOND * 4 / 5}, NULL);
    return (nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start) / WAKE_UPS * WAKE_UPS_A_SECOND / 1e9;
}

static pthread_t start_thread(void *(*function)(void *data), void *data)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, data) != 0)
        errx(1, "cannot start a thread");
    return thread;
}

static void *yield_often(void *data)
{
    for (int i = 0; i < YIELDS; i++)
        sched_yield();
    return data;
}

/* Two threads on one CPU do nothing but change places. Gives the seconds that this takes. */
static double switch_often(void)
{
    cpu_set_t cpus = {0};
    CPU_SET((size_t)sched_getcpu(), &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    double start = nanoseconds(CLOCK_MONOTONIC);
    pthread_t other = start_thread(yield_often, NULL);
    yield_often(NULL);
    pthread_join(other, NULL);
    return (nanoseconds(CLOCK_MONOTONIC) - start) / 1e9;
}

int main(int count, char **arguments)
{
    volatile char stack[STACK_IN_USE]; /* so that each sample copies as much as in a real VM */
    for (size_t i = 0; i < sizeof stack; i++)
        stack[i] = 1;
    if (count != 3 ||
        mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
        errx(2, "usage: probe_host spin|wake|switch THREADS");
    for (long left = strtol(arguments[2], NULL, 10); left > 0; left--)
        start_thread(work_a_little, NULL);
    int wakes = strcmp(arguments[1], "wake") == 0, switches = strcmp(arguments[1], "switch") == 0;
    for (double figure = 0; dprintf(STDOUT_FILENO, "%f\n", figure) > 0 && getchar() != EOF;)
        figure = wakes ? wake_often() : switches ? switch_often() : spin(SPIN_NANOSECONDS);
    return 0;
}
