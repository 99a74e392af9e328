/* probe_host spin|switch THREADS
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
#include <unistd.h>

/* A pause between these nanoseconds is an interrupt. A longer one is another process's turn. */
enum { SHORTEST_PAUSE = 500, LONGEST_PAUSE = 200000 };

enum { SPIN_NANOSECONDS = 300000000, ROUND_TRIPS = 10000, STACK_IN_USE = 65536 };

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

static void *echo(void *pipes)
{
    const int *ends = pipes;
    for (char byte; read(ends[0], &byte, 1) == 1 && write(ends[3], &byte, 1) == 1;)
        continue;
    return NULL;
}

/* Gives the CPU time that it takes to go to sleep and to be woken by another thread. */
static double switch_threads(const int ends[4])
{
    double start = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < ROUND_TRIPS; i++)
        if (write(ends[1], "", 1) != 1 || read(ends[2], &(char){0}, 1) != 1)
            err(1, "the pipe broke");
    return (nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start) / ROUND_TRIPS;
}

static void start_thread(void *(*function)(void *data), void *data)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, data) != 0)
        errx(1, "cannot start a thread");
}

static void start_echo_on_this_cpu(int ends[4])
{
    cpu_set_t cpus = {0};
    CPU_SET((size_t)sched_getcpu(), &cpus);
    if (sched_setaffinity(0, sizeof cpus, &cpus) != 0 || pipe(ends) != 0 || pipe(ends + 2) != 0)
        err(1, "cannot prepare to switch");
    start_thread(echo, ends);
}

int main(int count, char **arguments)
{
    static int ends[4];
    volatile char stack[STACK_IN_USE]; /* so that each sample copies as much as in a real VM */
    for (size_t i = 0; i < sizeof stack; i++)
        stack[i] = 1;
    if (count != 3 ||
        mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
        errx(2, "usage: probe_host spin|switch THREADS");
    for (long left = strtol(arguments[2], NULL, 10); left > 0; left--)
        start_thread(work_a_little, NULL);
    int switches = strcmp(arguments[1], "switch") == 0;
    if (switches)
        start_echo_on_this_cpu(ends);
    for (double figure = 0; dprintf(STDOUT_FILENO, "%f\n", figure) > 0 && getchar() != EOF;)
        figure = switches ? switch_threads(ends) : spin(SPIN_NANOSECONDS);
    return 0;
}
