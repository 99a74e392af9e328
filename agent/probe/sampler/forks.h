/* The processes that the target forks. A job may end before a probe of its own could start, so this
 * one samples them until they are old enough for that, or replace their program. */
#ifndef PROBE_FORKS_H
#define PROBE_FORKS_H

#include "agent/probe/sampler/deputy.h"
#include "base/map.h"

struct forks {
    struct deputy *deputy;
    struct address_map by_pid;
    uint64_t time;       /* that they have run, and that nobody has taken yet */
    uint64_t sampled_at; /* when one last had a sample */
};

struct forks forks_open(struct deputy *deputy);
void forks_close(struct forks *forks);

/* Notes that a record tells of the fork at this time. Gives the time at which it is handed over. */
uint64_t forks_meet(struct forks *forks, pid_t pid, uint64_t time);
void forks_add_run(struct forks *forks, pid_t pid, uint64_t from, uint64_t to);

/* Gives its /proc/PID/mem, or -1 if that cannot be read, as when it has ended. */
int forks_memory(struct forks *forks, pid_t pid);

/* Forgets those of which nothing has been heard since they were handed over. */
void forks_tend(struct forks *forks);

#endif
