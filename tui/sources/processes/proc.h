/* What /proc says about another process. */
#ifndef TUI_PROC_H
#define TUI_PROC_H

#include "base/memory.h"

#include <sys/types.h>

typedef VECTOR(pid_t) pid_list;

struct proc_info {
    char name[64];
    uid_t user;
    bool is_zombie;   /* its first thread is, at least */
    bool has_threads; /* beside the first */
    pid_t parent;
    pid_t inner_pid; /* in its own PID namespace */
};

/* False if there is no such process, or only its zombie. */
bool proc_read(pid_t pid, struct proc_info *info);

/* The pid itself, or another of its threads if the first has ended. Only the folder of a living
 * thread shows the memory, the program, the command line and the root of a process. */
pid_t proc_living_thread(pid_t pid);

/* Lists all processes in an allocated list. */
pid_list proc_list(void);

/* The pid that was given out last. While it stays the same, no process has begun. */
pid_t proc_newest(void);

/* A zombie exists too, and a thread does not. */
bool proc_exists(pid_t pid);

/* These give 0 for a process that is gone. */
pid_t proc_parent(pid_t pid);
uint64_t proc_birth(pid_t pid); /* in clock ticks; it tells apart the processes that have one pid */
uint64_t proc_age(pid_t pid);
uint64_t proc_cpu_time(pid_t pid);
uint64_t proc_reaped_time(pid_t pid); /* the CPU time of the descendants that it has waited for */

/* The inode of its executable; 0 also for a kernel thread, and for a process that we may not read.
 */
ino_t proc_program(pid_t pid);

bool proc_is_stopped(pid_t pid);

/* Whether it is a fork that has not called exec since. */
bool proc_is_plain_fork(pid_t pid);

/* Whether it was started with this NAME=VALUE. */
bool proc_has_variable(pid_t pid, const char *variable);

/* Whether `name` is, in any letter case, its program or the script that this runs. */
bool proc_is_called(pid_t pid, const char *name);

/* Whether a path, as that process would open it, leads to a file or a folder. */
bool proc_has_file(pid_t pid, const char *path);

/* The allocated path at which we can reach the socket that its agent would have. */
char *proc_socket_path(pid_t pid, const struct proc_info *info);

/* 0 unless the text is a pid and nothing else but `suffix`. */
pid_t parse_pid(const char *text, const char *suffix);

#endif
