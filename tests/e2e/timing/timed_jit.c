/* Each line of input is a command and a number. When that is done, it answers with a line of JSON:
 * the nanoseconds that each function has measured. It ends when its input does. */
#include "timed_jit.h"

#include <err.h>
#include <jittop.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST = 32 };

static struct {
    const char *name, *start, *end;
} functions[MOST];
static struct {
    const char *name;
    void (*run)(unsigned number);
} commands[MOST];
static size_t function_count, command_count;
static _Atomic uint64_t *clocks; /* which forks share */

_Atomic uint64_t *add_function(const char *name, const char *start, const char *end)
{
    if (!clocks)
        clocks = mmap(NULL, MOST * sizeof *clocks, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    functions[function_count].name = name;
    functions[function_count].start = start;
    functions[function_count].end = end;
    return &clocks[function_count++];
}

void add_command(const char *name, void (*run)(unsigned number))
{
    commands[command_count].name = name;
    commands[command_count++].run = run;
}

uint64_t read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000 * MILLISECOND + (uint64_t)time.tv_nsec;
}

uint64_t burn(uint64_t time)
{
    uint64_t began = read_clock(CLOCK_THREAD_CPUTIME_ID), spent = 0;
    for (; spent < time; spent = read_clock(CLOCK_THREAD_CPUTIME_ID) - began)
        for (int turn = 0; turn < 50000; turn++)
            __asm__ volatile("");
    return spent;
}

pthread_t start_thread(const char *name, void *(*run)(void *data))
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 17);
    if (pthread_create(&thread, &attributes, run, NULL) != 0)
        errx(1, "cannot start a thread");
    pthread_setname_np(thread, name);
    return thread;
}

COMMAND(rest)
{
    usleep(number * 1000);
}

static void obey(char *line)
{
    const char *word = strsep(&line, " \n");
    size_t index = 0;
    while (index < command_count && strcmp(commands[index].name, word) != 0)
        index++;
    if (index == command_count)
        errx(2, "there is no command %s", word);
    commands[index].run(line ? (unsigned)strtoul(line, NULL, 10) : 0);
    for (size_t i = 0; i < function_count; i++)
        printf("%c\"%s\": %lu", i ? ',' : '{', functions[i].name, clocks[i]);
    puts("}");
    fflush(stdout);
}

int main(void)
{
    for (size_t i = 0; i < function_count; i++)
        jittop_name_code(&(jittop_code_range){
            .start = functions[i].start,
            .size = (uintptr_t)functions[i].end - (uintptr_t)functions[i].start,
            .state = strcmp(functions[i].name, "collect") == 0 ? JITTOP_GC : JITTOP_COMPILED,
            .function = functions[i].name,
            .file = "timed.jit",
            .line = i + 1});
    for (char line[256]; fgets(line, sizeof line, stdin);)
        obey(line);
    return 0;
}
