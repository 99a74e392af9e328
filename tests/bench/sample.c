/* sample COUNT [bound]: is its own viewer, of COUNT counters of which 1% change. It prints the CPU
 * nanoseconds that the agent's threads take for a sample, those of a memcmp of 100,000 cells at
 * the same pace, and the bytes of a sample. */
#include "timing.h"

#include <jittop.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { SAMPLES = 100, MOST = 100000 };

static uint64_t own[MOST], copy[MOST], *cells[MOST];
static char *names[MOST], input[1 << 20];

static size_t read_sample(int agent)
{
    static const char mark[] = "\xa4type\xa6sample";
    size_t total = 0;
    for (ssize_t size; (size = read(agent, input, sizeof input)) > 0;) {
        total += (size_t)size;
        if (memmem(input, (size_t)size, mark, sizeof mark - 1))
            break;
    }
    return total;
}

static double agent_time(void)
{
    double ours = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    return nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - ours;
}

static int connect_to_agent(void)
{
    static const char request[] = "\0\0\0\x1d\x82\xa4type\xa8interval\xacmilliseconds\x0a";
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/%d.sock", getenv("JITTOP_DIR"),
             getpid());
    int agent = socket(AF_UNIX, SOCK_STREAM, 0);
    if (jittop_start("bench") || connect(agent, (struct sockaddr *)&address, sizeof address) ||
        write(agent, request, sizeof request - 1) < 0)
        exit(1);
    read_sample(agent);
    return agent;
}

int main(int argument_count, char **arguments)
{
    size_t count = argument_count > 1 ? strtoul(arguments[1], NULL, 10) : MOST, bytes = 0;
    for (size_t i = 0; i < count; i++)
        cells[i] = asprintf(&names[i], "counter %zu", i) > 0 && argument_count > 2
                       ? &own[i]
                       : jittop_counter(names[i]);
    if (argument_count > 2)
        jittop_bind(
            &(jittop_binding){.base = own, .names = (const char *const *)names, .count = count});
    int agent = connect_to_agent();
    static uint64_t left[MOST];
    memset(left, 1, sizeof left);
    memset(copy, 1, sizeof copy);

    double start = agent_time(), comparing = 0;
    for (size_t sample = 0, at = 0; sample < SAMPLES; sample++) {
        for (size_t i = 0; i < count / 100; i++, at = (at * 21 + 7919) % count)
            jittop_add(cells[at], 1 + at % 200);
        usleep(5000); /* like the agent, it compares after a sleep */
        double before = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
        __asm__ volatile("" : : "r"(left), "r"(copy) : "memory");
        if (memcmp(left, copy, sizeof copy) != 0)
            return 1;
        comparing += nanoseconds(CLOCK_THREAD_CPUTIME_ID) - before;
        bytes += read_sample(agent);
    }
    printf("%f %f %zu\n", (agent_time() - start) / SAMPLES, comparing / SAMPLES, bytes / SAMPLES);
}
