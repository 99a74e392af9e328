#include "agent/probe/waiting/quota.h"

#include "agent/probe/target/files.h"
#include "proto/protocol.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The first version of cgroups has a tree for each controller, and the second has one for all. */
static const struct {
    const char *line, *mount;
} trees[] = {{":cpu:", "/sys/fs/cgroup/cpu"},
             {":cpu,cpuacct:", "/sys/fs/cgroup/cpu"},
             {":cpuacct,cpu:", "/sys/fs/cgroup/cpu"},
             {"0::", "/sys/fs/cgroup"}};

static uint64_t count_stops(const struct quota *quota)
{
    uint64_t stops = 0;
    for (size_t i = 0; i < quota->count; i++) {
        char text[1024] = "";
        if (pread(quota->files[i], text, sizeof text - 1, 0) > 0)
            stops += status_number(text, "nr_throttled ");
    }
    return stops;
}

void quota_open(struct quota *quota, int process_folder)
{
    char groups[PATH_MAX], path[PATH_MAX];
    size_t tree = 0;
    *quota = (struct quota){0};
    proc_read(process_folder, "cgroup", groups, sizeof groups);
    while (tree + 1 < COUNT_OF(trees) && !strstr(groups, trees[tree].line))
        tree++;
    const char *group = status_field(groups, trees[tree].line);
    for (const char *end = group + strcspn(group, "\n"); end && quota->count < MOST_CGROUPS;
         end = memrchr(group, '/', (size_t)(end - group))) {
        snprintf(path, sizeof path, "%s%.*s/cpu.stat", trees[tree].mount, (int)(end - group),
                 group);
        quota->files[quota->count] = open_regular(AT_FDCWD, path);
        quota->count += quota->files[quota->count] >= 0;
    }
    quota->stops = count_stops(quota);
}

void quota_close(struct quota *quota)
{
    while (quota->count)
        close(quota->files[--quota->count]);
}

bool quota_is_reached(struct quota *quota, uint64_t now)
{
    if (now - quota->read_at >= SECOND / 20) {
        uint64_t stops = count_stops(quota);
        quota->stopped_at = stops > quota->stops ? now : quota->stopped_at;
        quota->stops = stops;
        quota->read_at = now;
    }
    return quota->stopped_at && now - quota->stopped_at < SECOND / 2;
}
