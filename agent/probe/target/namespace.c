#include "agent/probe/target/namespace.h"

#include "agent/probe/target/files.h"

#include <stdio.h>
#include <stdlib.h>

/* The id that the thread itself knows is the last that /proc lists. */
pid_t target_inner_tid(const struct target *target, pid_t outer)
{
    char path[32], status[8192];
    snprintf(path, sizeof path, "task/%d/status", outer);
    proc_read(target_folder(target), path, status, sizeof status);
    unsigned long tid = status_number(status, "\nPid:");
    for (char *rest = (char *)status_field(status, "\nNSpid:"); *rest == '\t';)
        tid = strtoul(rest + 1, &rest, 10);
    return (pid_t)tid;
}

pid_t target_outer_tid(const struct target *target, pid_t inner)
{
    if (inner <= 0 || target_inner_tid(target, inner) == inner)
        return inner > 0 ? inner : 0;
    DIR *threads = threads_folder(target_folder(target));
    pid_t outer;
    while ((outer = next_thread(threads)) && target_inner_tid(target, outer) != inner)
        continue;
    if (threads)
        closedir(threads);
    return outer;
}
