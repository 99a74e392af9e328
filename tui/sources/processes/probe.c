#include "tui/sources/processes/probe.h"

#include "tui/base/program.h"
#include "tui/base/quantity.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAM_DESCRIPTOR = 3, MEMORY_DESCRIPTOR = 4 };

#define EXIT_PATIENCE (2 * SECOND)

/* Returns our environment without the variables that would load an adapter into the probe. */
static char **plain_environment(void)
{
    VECTOR(char *) kept = {0};
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, "LD_PRELOAD=", strlen("LD_PRELOAD=")) != 0 &&
            strncmp(*variable, RUN_VARIABLE "=", strlen(RUN_VARIABLE "=")) != 0)
            PUSH(kept) = *variable;
    PUSH(kept) = NULL;
    return kept.items;
}

/* jittop finds the probe from the folder of programs. The exporter lies beside it, and jittop has
 * started that by its whole path. */
static char *probe_path(void)
{
    int folder = (int)(program_invocation_short_name - program_invocation_name);
    return strcmp(program_invocation_short_name, "exporter") == 0
               ? xasprintf("%.*sprobe", folder, program_invocation_name)
               : installed_path("probe");
}

/* Gives the probe `socket` as descriptor `number`, and `memory` after it unless that is -1. */
static int spawn(pid_t *probe, char **words, int socket, int number, int memory)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_adddup2(&files, socket, number);
    if (memory >= 0)
        posix_spawn_file_actions_adddup2(&files, memory, MEMORY_DESCRIPTOR);
    posix_spawn_file_actions_addclosefrom_np(&files, MEMORY_DESCRIPTOR + (memory >= 0));

    /* A Ctrl-Z that comes before it has left our group would stop it, and posix_spawn with it. */
    posix_spawnattr_t attributes;
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTSTP);
    sigaddset(&stops, SIGTTIN);
    sigaddset(&stops, SIGTTOU);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &stops);
    /* The scheduler may group by session, and the probe must not queue behind the shell's jobs. */
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

    char **environment = plain_environment();
    words[0] = probe_path();
    int error = posix_spawn(probe, words[0], &files, &attributes, words, environment);
    free(words[0]);
    free(environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

/* With the link's pid, the probe gets that process's memory too. Under Yama only an ancestor may
 * open it, which `run` is and the probe is not. */
static int start(struct link *link, char **words, int number)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    char *path = xasprintf("/proc/%d/mem", proc_living_thread(link->pid));
    int memory = link->pid ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    int error = spawn(&link->probe, words, ends[1], number, memory);
    free(path);
    if (memory >= 0)
        close(memory);
    close(ends[1]);
    if (error)
        close(ends[0]);
    link->socket = error ? -1 : ends[0];
    return error;
}

int probe_start(struct link *link, pid_t pid, unsigned hz)
{
    struct short_text pid_word = format_digits(pid), hz_word = format_digits(hz);
    *link = (struct link){.pid = pid};
    return start(link, (char *[]){NULL, pid_word.text, hz_word.text, NULL}, STREAM_DESCRIPTOR);
}

int probe_start_search(struct link *link, const pid_list *pids)
{
    char **words = xcalloc(pids->count + 3, sizeof *words);
    words[1] = xstrdup("--find");
    for (size_t i = 0; i < pids->count; i++)
        words[i + 2] = xasprintf("%d", pids->items[i]);
    *link = (struct link){0};
    int error = start(link, words, STDOUT_FILENO);
    for (size_t i = 1; words[i]; i++)
        free(words[i]);
    free(words);
    return error;
}

char *probe_reap_crashed(pid_t probe)
{
    int status = 0;
    kill(probe, SIGKILL); /* This does not change the status of one that is already dying. */
    waitpid(probe, &status, 0);
    return WIFSIGNALED(status) ? xasprintf("its probe crashed (%s)", strsignal(WTERMSIG(status)))
                               : xasprintf("its probe gave up with status %d", WEXITSTATUS(status));
}

/* A running probe gets no SIGCONT, since that would cancel the stop with which a debugger or
 * LeakSanitizer attaches to it, and leave them waiting for ever. */
void probe_continue(pid_t probe)
{
    siginfo_t stop = {0};
    if (waitid(P_PID, (id_t)probe, &stop, WSTOPPED | WNOHANG | WNOWAIT) == 0 && stop.si_pid)
        kill(probe, SIGCONT);
}

void probes_reap(pid_list *leaving)
{
    for (size_t i = leaving->count; i-- > 0;)
        if (waitpid(leaving->items[i], NULL, WNOHANG) != 0)
            REMOVE(*leaving, i);
}

void probes_finish(pid_list *leaving)
{
    uint64_t deadline = clock_now() + EXIT_PATIENCE;
    for (size_t i = 0; i < leaving->count; i++)
        probe_continue(leaving->items[i]);
    for (probes_reap(leaving); leaving->count > 0 && clock_now() < deadline; probes_reap(leaving))
        usleep(500);
    for (size_t i = 0; i < leaving->count; i++)
        kill(leaving->items[i], SIGKILL);
    free(leaving->items);
    *leaving = (pid_list){0};
}
