/* Tells whether a cgroup's quota keeps the target from running. */
#ifndef PROBE_QUOTA_H
#define PROBE_QUOTA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_CGROUPS = 8 };

struct quota {
    int files[MOST_CGROUPS]; /* the "cpu.stat" of its cgroup, and of each above that */
    size_t count;
    uint64_t stops; /* how often they have been throttled */
    uint64_t read_at, stopped_at;
};

void quota_open(struct quota *quota, int process_folder);
void quota_close(struct quota *quota);

/* Says whether it has been throttled lately. */
bool quota_is_reached(struct quota *quota, uint64_t now);

#endif
