#include "agent/server/self.h"

#include "proto/protocol.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* This avoids stdio, whose streams exit flushes from a thread with another descriptor table. */
static size_t read_text(const char *path, char *text, size_t size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    if (file >= 0)
        close(file);
    length = length < 0 ? 0 : length;
    text[length] = '\0';
    return (size_t)length;
}

static uint64_t number_after(const char *text, int spaces)
{
    for (; text && spaces > 0; spaces--)
        text = strchr(text + (*text != '\0'), ' ');
    return text ? strtoull(text, NULL, 10) : 0;
}

static void read_command(void *data, char *command, size_t size)
{
    (void)data;
    size_t length = read_text("/proc/self/cmdline", command, size);
    while (length > 0 && command[length - 1] == '\0')
        length--;
    for (size_t i = 0; i < length; i++)
        if (command[i] == '\0')
            command[i] = ' ';
}

static uint64_t nanoseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * 1000;
}

bool self_usage(uint64_t usage[USAGES])
{
    struct rusage own;
    if (getrusage(RUSAGE_SELF, &own) != 0)
        return false;
    usage[USAGE_USER_TIME] = nanoseconds(own.ru_utime);
    usage[USAGE_SYSTEM_TIME] = nanoseconds(own.ru_stime);
    usage[USAGE_PEAK_MEMORY] = (uint64_t)own.ru_maxrss * 1024;
    usage[USAGE_RECLAIMS] = (uint64_t)own.ru_minflt;
    usage[USAGE_FAULTS] = (uint64_t)own.ru_majflt;
    usage[USAGE_VOLUNTARY] = (uint64_t)own.ru_nvcsw;
    usage[USAGE_INVOLUNTARY] = (uint64_t)own.ru_nivcsw;
    usage[USAGE_MEMORY] = 0;
    return true;
}

static bool read_usage(void *data, uint64_t usage[USAGES])
{
    (void)data;
    char text[128];
    read_text("/proc/self/statm", text, sizeof text);
    if (!self_usage(usage))
        return false;
    usage[USAGE_MEMORY] = number_after(text, 1) * (uint64_t)sysconf(_SC_PAGESIZE);
    /* The kernel's peak lags a little behind the present size. */
    usage[USAGE_PEAK_MEMORY] = larger(usage[USAGE_PEAK_MEMORY], usage[USAGE_MEMORY]);
    return true;
}

/* It is known to a clock tick. Where /proc does not tell, the process counts as started now. */
static uint64_t start_time(void)
{
    enum { FIELDS_FROM_NAME_TO_START = 20 };
    char text[512];
    read_text("/proc/self/stat", text, sizeof text);
    uint64_t ticks = number_after(strrchr(text, ')'), FIELDS_FROM_NAME_TO_START);
    uint64_t age = clock_read(CLOCK_BOOTTIME) - ticks * (SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
    uint64_t now = clock_now();
    return ticks && age < now ? now - age : now;
}

static uint64_t refresh(void *callbacks)
{
    return callback_thread_refresh(callbacks);
}

struct subject self_as_subject(const char *vm, uint64_t fork_time,
                               struct callback_thread *callbacks)
{
    return (struct subject){.pid = getpid(),
                            .parent = getppid(),
                            .vm = vm,
                            .started = fork_time ? fork_time : start_time(),
                            .read_command = read_command,
                            .read_usage = read_usage,
                            .refresh = refresh,
                            .data = callbacks};
}

bool self_may_be_filtered(void)
{
    char status[4096];
    read_text("/proc/thread-self/status", status, sizeof status);
    return !strstr(status, "\nSeccomp:\t0");
}
