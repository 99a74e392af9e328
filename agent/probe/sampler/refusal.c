#include "agent/probe/sampler/refusal.h"

#include "agent/probe/target/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define SAY(...) snprintf(why, REFUSAL_SIZE, __VA_ARGS__)

static long setting(const char *path)
{
    char text[32];
    proc_read(AT_FDCWD, path, text, sizeof text);
    return strtol(text, NULL, 10);
}

static void explain_lack_of_rights(pid_t pid, char why[REFUSAL_SIZE])
{
    if (geteuid() == 0)
        SAY("root lacks the capabilities for this process; in a container, start that with "
            "\"docker run --cap-add PERFMON --cap-add SYS_PTRACE\"");
    else
        SAY("the process has changed its user or is protected; run \"sudo jittop %d\"", pid);
}

void explain_refusal(struct refusal refusal, pid_t pid, char why[REFUSAL_SIZE])
{
    enum { HIGHEST_USABLE_LEVEL = 2 };
    long level = setting("/proc/sys/kernel/perf_event_paranoid");
    bool is_denied = refusal.error == EACCES || refusal.error == EPERM;
    bool is_forbidden = refusal.what == REFUSED_ALL_EVENTS;
    bool is_filtered = prctl(PR_GET_SECCOMP) != 0;
    if (refusal.what == REFUSED_RING)
        SAY("too little memory may be locked; run \"sudo sysctl kernel.perf_event_mlock_kb=4096\"");
    else if (refusal.what == REFUSED_BY_HARDWARE)
        SAY("this machine has no hardware breakpoints, as some virtual ones do not");
    else if (refusal.error == EMFILE)
        SAY("the threads need more descriptors than the limit allows; raise it with "
            "\"sudo prlimit --nofile=524288 --pid $$\"");
    else if (is_forbidden && (refusal.error == ENODEV || refusal.error == ENOENT))
        SAY("this kernel has no perf events, as in a sandbox such as gVisor; run the program on "
            "Linux itself");
    else if (is_forbidden && is_denied && level > HIGHEST_USABLE_LEVEL &&
             (refusal.error == EACCES || !is_filtered))
        SAY("kernel.perf_event_paranoid is %ld; run \"sudo sysctl kernel.perf_event_paranoid=2\"",
            level);
    else if (is_forbidden && is_filtered)
        SAY("a seccomp filter forbids perf_event_open; start the container with \"docker run "
            "--cap-add PERFMON\", or give the service \"SystemCallFilter=perf_event_open\"");
    else if (is_forbidden && is_denied)
        SAY("a security policy forbids perf_event_open; run \"sudo jittop %d\"", pid);
    else if (is_denied)
        explain_lack_of_rights(pid, why);
    else if (refusal.error == ENOSPC)
        SAY("all hardware breakpoints are taken; end a debugger or another jittop on the process");
    else
        SAY("perf_event_open failed (%s); it needs Linux 5.13 or later with perf events",
            strerror(refusal.error));
}

void explain_unreadable_memory(int error, pid_t pid, char why[REFUSAL_SIZE])
{
    enum { YAMA_FORBIDS_ALL = 3 };
    long scope = setting("/proc/sys/kernel/yama/ptrace_scope");
    if (error != EACCES && error != EPERM)
        SAY("/proc/%d/mem cannot be opened (%s)", pid, strerror(error));
    else if (scope >= YAMA_FORBIDS_ALL)
        SAY("kernel.yama.ptrace_scope is 3, which only a reboot with a lower one lifts");
    else if (scope > 0 && geteuid() != 0)
        SAY("kernel.yama.ptrace_scope is %ld; run \"sudo sysctl kernel.yama.ptrace_scope=0\" or "
            "\"sudo jittop %d\"",
            scope, pid);
    else
        explain_lack_of_rights(pid, why);
}
