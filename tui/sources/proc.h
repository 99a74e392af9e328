/* What /proc says about another process. */
#ifndef TUI_PROC_H
#define TUI_PROC_H

#include <stdbool.h>
#include <sys/types.h>

struct proc_info {
    char name[64];
    uid_t user;
    bool is_zombie;
    pid_t parent;
    pid_t inner_pid; /* in its own PID namespace */
};

/* False if there is no such process, or only its zombie. */
bool proc_read(pid_t pid, struct proc_info *info);

/* Whether `name` is, in any letter case, its program or the script that this runs. */
bool proc_is_called(pid_t pid, const char *name);

/* The allocated path at which we can reach the socket that its agent would have. */
char *proc_socket_path(pid_t pid, const struct proc_info *info);

/* 0 unless the text is a pid and nothing else but `suffix`. */
pid_t parse_pid(const char *text, const char *suffix);

#endif
