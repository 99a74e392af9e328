#include "tui/sources/target.h"

#include "tui/base/program.h"
#include "tui/sources/discovery.h"
#include "tui/sources/proc.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATIENCE (5 * SECOND)

static bool is_digits(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

bool target_is_file(const char *target)
{
    struct stat status;
    return strcmp(target, "-") == 0 ||
           (!is_digits(target) && stat(target, &status) == 0 && !S_ISSOCK(status.st_mode) &&
            (strchr(target, '/') || !S_ISDIR(status.st_mode)));
}

static bool explain(const char *path, int error)
{
    switch (error) {
    case ENOENT:
        return complain("%s does not exist; \"jittop list\" shows the processes that have an agent",
                        path);
    case ECONNREFUSED:
        return complain(
            "%s is a stale socket: its process has gone; \"jittop list\" shows the live ones",
            path);
    case EACCES:
        return complain("no permission to open %s; run jittop as its owner, or as root", path);
    case EPERM:
        return complain("another user is listening on %s, so it is not trusted; run jittop as that "
                        "user, or as root",
                        path);
    case EADDRINUSE:
        return complain(
            "%s is served by another process than the one it is named after, so it is not trusted",
            path);
    default:
        return complain("cannot connect to %s: %s", path, strerror(error));
    }
}

/* Our own folder first, then the one that the process would use, seen from its own root. */
static int connect_to_either(struct link *link, const char *ours, const char *theirs, pid_t pid)
{
    int error = link_connect(link, ours, pid);
    if (!error && link->pid && link->pid != pid) {
        close(link->socket); /* a process that has this pid only within its own namespace */
        error = ENOENT;
    }
    int other = error && theirs ? link_connect(link, theirs, pid) : error;
    return error == ENOENT || !other ? other : error;
}

static bool connect_to_pid(struct link *link, pid_t pid)
{
    struct proc_info info;
    bool exists = proc_read(pid, &info);
    char *path = socket_folder(), *theirs = exists ? proc_socket_path(pid, &info) : NULL;
    replace(&path, xasprintf("%s/%d.sock", path, pid));
    int error = connect_to_either(link, path, theirs, pid);
    if (!error)
        ;
    else if (!exists && error == ENOENT)
        complain("there is no process %d; \"jittop list\" shows the ones that have an agent", pid);
    else if (exists && info.user != geteuid() && geteuid() != 0)
        complain("no permission to attach to process %d (%s), which belongs to user %u; run jittop "
                 "as that user, or as root",
                 pid, info.name, info.user);
    else if (exists && (error == ENOENT || error == EACCES || error == ENOTDIR))
        complain("process %d (%s) has no agent; start it with \"jittop run -- %s ...\"", pid,
                 info.name, info.name);
    else if (exists && error == ECONNREFUSED)
        complain("process %d (%s) has no agent, only a stale socket from an earlier program; start "
                 "it with \"jittop run -- %s ...\"",
                 pid, info.name, info.name);
    else
        explain(path, error);
    free(path);
    free(theirs);
    return !error;
}

static pid_t any_process_called(const char *name)
{
    pid_t pid = 0;
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && !pid && (entry = readdir(processes));) {
        pid = parse_pid(entry->d_name, "");
        pid = pid && pid != getpid() && proc_is_called(pid, name) ? pid : 0;
    }
    if (processes)
        closedir(processes);
    return pid;
}

static bool connect_to_name(struct link *link, const char *name)
{
    enum { LISTED = 8 };
    candidates found = candidates_find();
    char *pids = xasprintf("%s", "");
    size_t matches = 0;
    for (size_t i = 0; i < found.count; i++) {
        struct link each;
        if (!proc_is_called(found.items[i].pid, name) ||
            link_connect(&each, found.items[i].path, found.items[i].pid) != 0)
            continue;
        if (matches++ > 0)
            close(link->socket);
        *link = each;
        if (matches <= LISTED)
            replace(&pids, xasprintf("%s%s%d", pids, *pids ? ", " : "", found.items[i].pid));
    }
    if (matches > 1) {
        close(link->socket);
        complain("\"%s\" matches %zu processes (%s%s); name one by its pid", name, matches, pids,
                 matches > LISTED ? ", ..." : "");
    }
    free(pids);
    candidates_free(&found);
    if (matches > 0)
        return matches == 1;
    pid_t pid = any_process_called(name);
    return pid ? connect_to_pid(link, pid)
               : complain("there is no process, file or command called \"%s\"; see \"jittop list\" "
                          "or \"jittop --help\"",
                          name);
}

bool target_connect(struct link *link, const char *target)
{
    struct stat status;
    if (is_digits(target))
        return parse_pid(target, "") ? connect_to_pid(link, parse_pid(target, ""))
                                     : complain("there is no process %s; \"jittop list\" shows the "
                                                "ones that have an agent",
                                                target);
    if (target_is_file(target))
        return complain("%s is not a socket; give a pid, a process name or an agent's socket",
                        target);
    if (!strchr(target, '/') && (stat(target, &status) != 0 || !S_ISSOCK(status.st_mode)))
        return connect_to_name(link, target);
    int error = link_connect(link, target, 0);
    return !error || explain(target, error);
}

bool stream_is_sound(const struct process *process)
{
    if (!process->error)
        return true;
    if (process->pid)
        return complain("process %" PRIu64 ": %s", process->pid, process->error);
    return complain("the connection to the agent ended: %s", process->error);
}

struct process *target_greet(struct live *live, struct link link, const char *target)
{
    uint64_t stream = live_add(live, link);
    int interruption = live_await_samples(live, 0, PATIENCE);
    struct process *process = session_find(&live->session, stream);
    if (process->sample_count > 0 && !interruption)
        return process;
    if (interruption || !stream_is_sound(process))
        return NULL;
    if (process->state == STATE_LIVE)
        complain("%s does not answer; if it is stopped, continue it with \"kill -CONT\"", target);
    else
        complain("%s closed the connection before its first sample; it may have just ended",
                 target);
    return NULL;
}

struct process *target_attach(struct live *live, const char *target)
{
    struct link link = {.socket = -1};
    return target_connect(&link, target) ? target_greet(live, link, target) : NULL;
}
