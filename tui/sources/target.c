#include "tui/sources/target.h"

#include "tui/model/sessions/recording.h"
#include "tui/sources/discovery.h"
#include "tui/sources/problems.h"
#include "tui/sources/processes/agent_socket.h"
#include "tui/sources/processes/naming.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATIENCE (5 * SECOND)
#define SEE_LIST "\"jittop list\" shows the running JITs"

static bool is_digits(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

/* This is what "$(pidof nginx)" and "$(pgrep nginx)" give. */
static bool is_pid_list(const char *text)
{
    return *text && !text[strspn(text, "0123456789 \n")];
}

/* Someone who types "jittop app.lua" is often in the folder that holds app.lua. */
static bool is_running_program(const char *name)
{
    char start[8];
    FILE *file = fopen(name, "re");
    if (!file)
        return false;
    size_t size = fread(start, 1, sizeof start, file);
    fclose(file);
    return !recording_begins_with(start, size) && any_process_is_called(name);
}

bool target_is_file(const char *target)
{
    struct stat status;
    if (strcmp(target, "-") == 0)
        return true;
    if (is_digits(target) || stat(target, &status) != 0 || S_ISSOCK(status.st_mode))
        return false;
    if (strchr(target, '/'))
        return true;
    return S_ISREG(status.st_mode) ? !is_running_program(target) : !S_ISDIR(status.st_mode);
}

static char *explain(const char *path, int error)
{
    switch (error) {
    case ENOENT:
        return xasprintf("%s does not exist; " SEE_LIST, path);
    case ECONNREFUSED:
        return xasprintf("%s is a stale socket: its process has gone; " SEE_LIST, path);
    case EACCES:
        return xasprintf("no permission to open %s; run jittop as its owner, or as root", path);
    case EPERM:
        return xasprintf(
            "another user is listening on %s, so it is not trusted; run jittop as that "
            "user, or as root",
            path);
    case EADDRINUSE:
        return xasprintf(
            "%s is served by another process than the one it is named after, so it is not trusted",
            path);
    default:
        return xasprintf("cannot connect to %s: %s", path, strerror(error));
    }
}

/* `error` is why there is no connection to an agent, and `refusal` why there is no probe. */
static char *explain_pid(pid_t pid, int error, const char *refusal)
{
    struct proc_info info;
    bool exists = proc_read(pid, &info);
    if (!exists && error == ENOENT)
        return xasprintf("there is no process %d; " SEE_LIST, pid);
    if (exists && info.user != geteuid() && geteuid() != 0)
        return xasprintf(
            "no permission to attach to process %d (%s), which belongs to user %u; run "
            "jittop as that user, or as root",
            pid, info.name, info.user);
    if (exists && (error == ENOENT || error == EACCES || error == ENOTDIR || error == ECONNREFUSED))
        return xasprintf("process %d: %s. It has no agent either%s; " SEE_LIST, pid,
                         refusal ? refusal : "its probe does not answer",
                         error == ECONNREFUSED ? ", only a stale socket from an earlier program"
                                               : "");
    char *path = agent_socket_path(pid), *problem = explain(path, error);
    free(path);
    return problem;
}

static char *explain_silence(const struct process *process, const char *target)
{
    if (process->error)
        return stream_problem(process);
    return xasprintf(
        process->state == STATE_LIVE
            ? "%s does not answer; if it is stopped, continue it with \"kill -CONT\""
            : "%s closed the connection before its first update; it may have just ended",
        target);
}

/* Returns the target itself if it has a sample, and otherwise the first of its workers that has. */
static struct process *first_sampled(const struct live *live)
{
    for (size_t i = 0; i < live->session.processes.count; i++)
        if (live->session.processes.items[i]->sample_count > 0)
            return live->session.processes.items[i];
    return NULL;
}

/* A worker that is stopped holds things up only briefly, once another process has answered. */
static struct process *await_process(struct live *live, const char *target, int agent_error,
                                     char **problem)
{
    int interruption = discovery_settle(live, SECOND / 2);
    if (!interruption && !first_sampled(live))
        interruption = live_await_samples(live, 0, PATIENCE);
    struct process *process = first_sampled(live);
    if (process || interruption)
        return process;
    *problem = live->session.processes.count > 0
                   ? explain_silence(live->session.processes.items[0], target)
                   : explain_pid(live->root, agent_error, discovery_refusal(live));
    return NULL;
}

static struct process *attach_to_pid(struct live *live, pid_t pid, const char *target,
                                     char **problem)
{
    struct link link;
    int error = agent_connect_to_pid(&link, pid);
    if (error == EPERM || error == EADDRINUSE) {
        *problem = explain_pid(pid, error, NULL);
        return NULL;
    }
    if (!error)
        live_add(live, link);
    /* The kernel gives no pid for a process outside our PID namespace, and no probe can reach it.
     */
    if ((error || link.pid) && discovery_follow(live, pid) != 0)
        return NULL;
    return await_process(live, target, error, problem);
}

static struct process *attach_to_socket(struct live *live, const char *path, char **problem)
{
    struct link link;
    int error = agent_connect(&link, path, 0);
    if (error) {
        *problem = explain(path, error);
        return NULL;
    }
    live_add(live, link);
    return await_process(live, path, 0, problem);
}

struct process *target_attach(struct live *live, const char *target, char **problem)
{
    struct stat status;
    pid_t pid = 0;
    if (is_digits(target)) {
        if (!(pid = parse_pid(target, "")))
            *problem = xasprintf("there is no process %s; " SEE_LIST, target);
    } else if (is_pid_list(target)) {
        *problem =
            xasprintf("\"%s\" is several pids; give one, such as that of their master", target);
    } else if (target_is_file(target)) {
        *problem = xasprintf("%s is not a socket; give a pid, a process name or an agent's socket",
                             target);
    } else if (strchr(target, '/') || (stat(target, &status) == 0 && S_ISSOCK(status.st_mode))) {
        return attach_to_socket(live, target, problem);
    } else if (!*target) {
        *problem = xstrdup("the target is empty; give a pid, a process name or an agent's socket");
    } else {
        pid = process_called(target, live->events, problem);
    }
    return pid ? attach_to_pid(live, pid, target, problem) : NULL;
}
