#include "specimen.h"

#include "agent/probe/recognise.h"

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HZ = 1999, ENOUGH_SAMPLES = 1000, MOST_ALIKE = 2, MOST_HITS = 32 };

static struct specimen specimen;
static struct address_map times_seen = {.value_size = sizeof(size_t)};
static size_t sample_count;

static pid_t start_host(void)
{
    int ends[2], input[2];
    char letter;
    pid_t host = pipe(ends) == 0 && pipe(input) == 0 ? fork() : -1;
    if (host == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(ends[1], STDOUT_FILENO);
        dup2(input[0], STDIN_FILENO); /* A host may wait for input, and gets none. */
        execl(HOST_SCRIPT, HOST_SCRIPT, PROGRAMS, NULL);
        _exit(EXIT_FAILURE);
    }
    if (host < 0 || close(ends[1]) != 0 || read(ends[0], &letter, 1) != 1)
        errx(EXIT_FAILURE, "%s did not start; is its VM installed?", HOST_SCRIPT);
    return host;
}

static void *copy_of(const void *bytes, size_t size)
{
    return size ? memcpy(xcalloc(size, 1), bytes, size) : xcalloc(1, 1);
}

static void keep(enum sample_kind kind, struct sample sample)
{
    struct sample_piece *pieces = copy_of(sample.pieces, sample.piece_count * sizeof *pieces);
    for (size_t i = 0; i < sample.piece_count; i++)
        pieces[i].bytes = copy_of(pieces[i].bytes, pieces[i].size);
    sample.pieces = pieces;
    sample.thread = xstrdup(sample.thread);
    sample.stack = copy_of(sample.stack, sample.stack_size);
    PUSH(specimen.samples[kind]) = sample;
}

static void keep_if_new(void *state, const struct sample *sample, struct stack *stack)
{
    specimen.reader->walk(state, sample, stack);
    uint64_t hash = hash_text(stack->state, stack->symbol);
    if (stack->count)
        hash = hash_number(hash_text(hash, stack->frames[0].tier), stack->frames[0].function->hash);
    size_t *times = address_map_add(&times_seen, hash);
    if (++*times <= MOST_ALIKE)
        keep(SAMPLE_OF_CLOCK, *sample);
    sample_count++;
}

static void keep_hit(void *state, const struct sample *sample)
{
    specimen.reader->hit(state, sample);
    if (specimen.samples[SAMPLE_OF_BREAKPOINT].count < MOST_HITS)
        keep(SAMPLE_OF_BREAKPOINT, *sample);
}

struct specimen *specimen_take(void)
{
    static struct watch watched;
    struct watch *watch = &watched;
    pid_t host = start_host();
    struct target *target = target_attach(host, -1);
    if (!target || !(specimen.reader = recognise(target)))
        errx(EXIT_FAILURE, "no reader recognises %s", HOST_SCRIPT);
    struct vm_reader keeper = *specimen.reader;
    keeper.walk = keep_if_new;
    keeper.hit = keep_hit;
    watch_open(watch, target, &keeper, HZ);
    watch_start(watch);
    if (!watch->status.is_sampling)
        warnx("going on without samples. %s", watch->note);
    while (watch->status.is_sampling && sample_count < ENOUGH_SAMPLES) {
        if (target_has_ended(target))
            errx(EXIT_FAILURE, "%s has ended", HOST_SCRIPT);
        watch_drain(watch);
        usleep(20000);
    }
    kill(host, SIGSTOP);
    waitpid(host, NULL, WUNTRACED);
    watch_close(watch);
    specimen.target = target_attach(host, -1);
    specimen.memory = openat(target_folder(specimen.target), "mem", O_RDONLY);
    fprintf(stderr, "%s: kept %zu samples and %zu hits\n", specimen.reader->name,
            specimen.samples[SAMPLE_OF_CLOCK].count, specimen.samples[SAMPLE_OF_BREAKPOINT].count);
    return &specimen;
}
