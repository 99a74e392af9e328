#include "agent/probe/sampler/forks.h"

#include "agent/probe/kit/clock.h"
#include "agent/probe/target/files.h"
#include "agent/probe/target/memory.h"
#include "proto/protocol.h"

struct fork {
    uint64_t born, met_at;
    bool is_open;
    int memory;
};

struct forks forks_open(struct deputy *deputy)
{
    return (struct forks){.deputy = deputy, .by_pid = ADDRESS_MAP(struct fork)};
}

static void close_memory(struct fork *fork)
{
    if (fork->is_open)
        close_if_open(fork->memory);
    fork->memory = -1;
}

void forks_close(struct forks *forks)
{
    size_t cursor = 0;
    for (struct fork *fork; (fork = address_map_next(&forks->by_pid, &cursor, NULL));)
        close_memory(fork);
    address_map_clear(&forks->by_pid);
}

uint64_t forks_meet(struct forks *forks, pid_t pid, uint64_t time)
{
    struct fork *fork = address_map_add(&forks->by_pid, (uint64_t)pid);
    fork->born = fork->born ? smaller(fork->born, time) : time;
    fork->met_at = larger(fork->met_at, time);
    return fork->born + FORK_HANDOVER;
}

void forks_add_run(struct forks *forks, pid_t pid, uint64_t from, uint64_t to)
{
    uint64_t end = smaller(to, forks_meet(forks, pid, from));
    forks->time += end - smaller(end, from);
}

int forks_memory(struct forks *forks, pid_t pid)
{
    struct fork *fork = address_map_add(&forks->by_pid, (uint64_t)pid);
    if (!fork->is_open)
        fork->memory = deputy_open_memory(forks->deputy, pid);
    fork->is_open = true;
    if (memory_is_gone(fork->memory))
        close_memory(fork);
    return fork->memory;
}

static bool is_recent(void *now, uint64_t pid, void *value)
{
    struct fork *fork = value;
    (void)pid;
    if (*(const uint64_t *)now < fork->met_at + 4 * FORK_HANDOVER)
        return true;
    close_memory(fork);
    return false;
}

void forks_tend(struct forks *forks)
{
    address_map_filter(&forks->by_pid, is_recent, &(uint64_t){probe_now()});
}
