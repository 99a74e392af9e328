#include "agent/probe/target/usage.h"

#include "agent/probe/target/files.h"

#include <string.h>
#include <unistd.h>

enum { STAT_RECLAIMS = 10, STAT_FAULTS = 12, STAT_SYSTEM_TIME = 15 };

uint64_t process_cpu_time(pid_t pid)
{
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
        return 0;
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

bool usage_update(uint64_t usage[USAGES], pid_t pid, int process_folder)
{
    char stat[1024], status[8192];
    /* The clock goes by the pid, so the folder is read after it, to show that it is still ours. */
    uint64_t total = process_cpu_time(pid);
    if (!total || !proc_read(process_folder, "stat", stat, sizeof stat))
        return false;
    total = larger(total, usage[USAGE_USER_TIME] + usage[USAGE_SYSTEM_TIME]);
    uint64_t system =
        stat_field(stat, STAT_SYSTEM_TIME) * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
    usage[USAGE_SYSTEM_TIME] =
        smaller(larger(system, usage[USAGE_SYSTEM_TIME]), total - usage[USAGE_USER_TIME]);
    usage[USAGE_USER_TIME] = total - usage[USAGE_SYSTEM_TIME];
    usage[USAGE_RECLAIMS] = stat_field(stat, STAT_RECLAIMS);
    usage[USAGE_FAULTS] = stat_field(stat, STAT_FAULTS);

    proc_read(process_folder, "status", status, sizeof status);
    int thread = strstr(status, "\nVmRSS:") ? -1 : open_living_thread(process_folder);
    if (thread >= 0)
        proc_read(thread, "status", status, sizeof status);
    close_if_open(thread);
    usage[USAGE_MEMORY] = 1024 * status_number(status, "\nVmRSS:");
    usage[USAGE_PEAK_MEMORY] =
        larger(usage[USAGE_PEAK_MEMORY], 1024 * status_number(status, "\nVmHWM:"));
    return true;
}
