/* Hosts for the benchmarks. Each prints a line when it is ready, and ends with its input.
 *
 *     host idle 0|1              does nothing, without or with the agent
 *     host register ROWS         prints the nanoseconds of each look-up; for each line of input,
 *                                the longest that one has had to wait since the last
 *     host change ROWS CHANGES   changes so many rows every 20 ms
 */
#include "timing.h"

#include <jittop.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static int has_input(int milliseconds)
{
    return poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, milliseconds);
}

static uint64_t *row(size_t index)
{
    char name[32];
    snprintf(name, sizeof name, "counter %07zu", index);
    return jittop_counter(name);
}

static long waits(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

/* Only a look-up that slept on the lock counts, not one that the scheduler put aside. */
static void time_look_ups(void)
{
    for (char byte = 1; byte;) {
        double longest = 0;
        while (!has_input(0)) {
            long before = waits();
            double start = nanoseconds(CLOCK_MONOTONIC);
            row(0);
            double time = nanoseconds(CLOCK_MONOTONIC) - start;
            longest = time > longest && waits() > before ? time : longest;
        }
        if (read(STDIN_FILENO, &byte, 1) <= 0)
            byte = 0;
        printf("%f\n", longest);
    }
}

int main(int count, char **arguments)
{
    if (count < 3)
        return 2;
    size_t rows = strtoul(arguments[2], NULL, 10);
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    if (rows > 0 && jittop_start("bench") != 0)
        return 1;
    double start = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    for (size_t i = 0; i < rows; i++)
        jittop_add(row(i), i * 7919 % 100000);
    printf("%f\n", (nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start) / (double)(rows ? rows : 1));

    if (strcmp(arguments[1], "register") == 0)
        time_look_ups();
    size_t changes = count > 3 && rows ? strtoul(arguments[3], NULL, 10) : 0;
    /* Other rows take over only once a second, so that a refresh sees about CHANGES of them. */
    for (size_t tick = 0; !has_input(changes ? 20 : -1); tick++)
        for (size_t i = 0; i < changes; i++)
            jittop_add(row((i * (rows / changes) + tick / 50) % rows),
                       1 + (i + tick) * 7919 % 5000);
}
