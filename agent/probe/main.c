/* The probe: a program that watches one process from outside, and speaks for it to a viewer.
 *
 *     probe PID HZ           descriptor 3 is the viewer's socket, and 4 may be /proc/PID/mem
 *     probe --find [PID...]  prints the pid of each of these, or of all processes, that has a JIT
 */
#include "agent/probe/recognise.h"
#include "agent/probe/serve.h"
#include "agent/probe/target/files.h"
#include "agent/server/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { CONNECTION = 3, MEMORY = 4, HIGHEST_HZ = 100000, EXIT_USAGE = 2 };

/* Gives -1 unless the text is a number up to `most`. */
static int parse_number(const char *text, int most)
{
    char *end;
    long number = strtol(text, &end, 10);
    return end == text || *end || number < 0 || number > most ? -1 : (int)number;
}

static void print_if_jit(const char *word)
{
    pid_t pid = parse_number(word, INT_MAX);
    struct target *target = pid > 0 ? target_attach(pid, -1) : NULL;
    if (!target)
        return;
    if (recognise(target))
        dprintf(STDOUT_FILENO, "%d\n", pid);
    target_close(target);
}

static int find(char **words)
{
    DIR *all = *words ? NULL : opendir("/proc");
    for (const struct dirent *entry; all && (entry = readdir(all));)
        print_if_jit(entry->d_name);
    if (all)
        closedir(all);
    for (; *words; words++)
        print_if_jit(*words);
    return EXIT_SUCCESS;
}

/* The message completes "jittop: process N: ". */
__attribute__((format(printf, 1, 2))) static int refuse(const char *format, ...)
{
    char message[220];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    connection_refuse(CONNECTION, message);
    return EXIT_FAILURE;
}

static int refuse_for_lack_of_jit(const struct target *target)
{
    char program[THREAD_NAME_SIZE + 1], names[128] = "";
    proc_read(target_folder(target), "comm", program, sizeof program);
    for (size_t i = 0; vm_readers[i + 1]; i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s, ", vm_readers[i]->name);
    return refuse("no JIT was found in %.*s; jittop looked for %sand any generated machine code",
                  (int)strcspn(program, "\n"), program, names);
}

static int refuse_to_attach(pid_t pid, int error)
{
    if (error == ESRCH)
        return refuse("it has ended, or is a thread of the kernel");
    if (geteuid() == 0)
        return refuse("it cannot be read (%s); in a container, root needs \"docker run --cap-add "
                      "SYS_PTRACE\"",
                      strerror(error));
    return refuse("it cannot be read (%s), as it is another user's or has changed its user; run "
                  "\"sudo jittop %d\"",
                  strerror(error), pid);
}

/* /proc has a folder for each thread's id too, and top -H shows such ids. */
static pid_t process_of(const struct target *target)
{
    char status[1024];
    proc_read(target_folder(target), "status", status, sizeof status);
    return (pid_t)status_number(status, "\nTgid:");
}

static int refuse_target(const struct target *target)
{
    pid_t process = process_of(target);
    if (target_has_ended(target))
        return refuse_to_attach(process, ESRCH);
    if (process != target_pid(target))
        return refuse("it is a thread of process %d; give that pid", process);
    return refuse_for_lack_of_jit(target);
}

/* Each thread of the target takes a descriptor for each CPU. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static int watch_process(pid_t pid, unsigned hz)
{
    struct target *target = target_attach(pid, fcntl(MEMORY, F_GETFD) < 0 ? -1 : MEMORY);
    if (!target)
        return refuse_to_attach(pid, errno);
    const struct vm_reader *reader = process_of(target) == pid ? recognise(target) : NULL;
    if (!reader) {
        int status = refuse_target(target);
        target_close(target);
        return status;
    }
    struct watch watch;
    int status = EXIT_SUCCESS;
    raise_descriptor_limit();
    watch_open(&watch, target, reader, hz);
    if (watch_drop_privileges(&watch)) {
        watch_start(&watch);
        serve(&watch, CONNECTION);
    } else if (target_has_ended(target)) {
        status = refuse_to_attach(pid, ESRCH);
    } else {
        status = refuse("the probe cannot become its user (%s); run jittop as that user",
                        strerror(errno));
    }
    watch_close(&watch);
    return status;
}

int main(int count, char **words)
{
    signal(SIGCHLD, SIG_DFL); /* If it were ignored, children would leave no status. */
    if (count > 1 && strcmp(words[1], "--find") == 0)
        return find(words + 2);
    pid_t pid = count == 3 ? parse_number(words[1], INT_MAX) : -1;
    int hz = count == 3 ? parse_number(words[2], HIGHEST_HZ) : -1;
    if (pid <= 0 || hz < 0 || fcntl(CONNECTION, F_GETFD) < 0) {
        fputs("The jittop command starts this program by itself; try \"jittop PID\".\n", stderr);
        return EXIT_USAGE;
    }
    signal(SIGPIPE, SIG_IGN);
    return watch_process(pid, (unsigned)hz);
}
