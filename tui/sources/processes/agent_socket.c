#include "tui/sources/processes/agent_socket.h"

#include "proto/protocol.h"
#include "tui/sources/processes/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static const char *chosen_folder(void)
{
    const char *folder = getenv(FOLDER_VARIABLE);
    return folder && *folder ? folder : NULL;
}

static char *socket_folder(void)
{
    return chosen_folder() ? xasprintf("%s", chosen_folder())
                           : xasprintf(FOLDER_PREFIX "%u", geteuid());
}

static void consider(agent_sockets *found, char *path, pid_t pid)
{
    struct stat status;
    if (pid && lstat(path, &status) == 0 && S_ISSOCK(status.st_mode))
        PUSH(*found) = (struct agent_socket){path, pid, status.st_ino};
    else
        free(path);
}

static void look_in_folder(agent_sockets *found, const char *path)
{
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        consider(found, xasprintf("%s/%s", path, entry->d_name), parse_pid(entry->d_name, ".sock"));
    if (folder)
        closedir(folder);
}

static void look_in_private_folders(agent_sockets *found)
{
    struct stat ours, theirs;
    pid_list pids = stat("/tmp", &ours) == 0 ? proc_list() : (pid_list){0};
    for (size_t i = 0; i < pids.count; i++) {
        char tmp[sizeof "/proc/2147483647/root/tmp"];
        struct proc_info info;
        pid_t pid = pids.items[i];
        snprintf(tmp, sizeof tmp, "/proc/%d/root/tmp", pid);
        if (stat(tmp, &theirs) == 0 &&
            (theirs.st_dev != ours.st_dev || theirs.st_ino != ours.st_ino) && proc_read(pid, &info))
            consider(found, proc_socket_path(pid, &info), pid);
    }
    free(pids.items);
}

static int by_pid(const void *left, const void *right)
{
    return ((const struct agent_socket *)left)->pid - ((const struct agent_socket *)right)->pid;
}

agent_sockets agent_sockets_find(void)
{
    agent_sockets found = {0};
    if (geteuid() != 0 || chosen_folder()) {
        char *folder = socket_folder();
        look_in_folder(&found, folder);
        free(folder);
    } else {
        glob_t folders = {0};
        glob(FOLDER_PREFIX "[0-9]*", GLOB_ONLYDIR, NULL, &folders);
        for (size_t i = 0; i < folders.gl_pathc; i++)
            look_in_folder(&found, folders.gl_pathv[i]);
        globfree(&folders);
        look_in_private_folders(&found);
    }
    if (found.count > 1)
        qsort(found.items, found.count, sizeof *found.items, by_pid);
    return found;
}

void agent_sockets_free(agent_sockets *found)
{
    for (size_t i = 0; i < found->count; i++)
        free(found->items[i].path);
    free(found->items);
}

/* This goes by way of a descriptor, since a path through /proc can be too long for an address. */
static int connect_by_path(struct link *link, const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct stat status;
    int file = open(path, O_PATH | O_CLOEXEC), error = 0;
    if (file < 0)
        return errno;
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", file);
    if (fstat(file, &status) != 0 ||
        connect(link->socket, (struct sockaddr *)&address, sizeof address) != 0)
        error = errno;
    else
        link->inode = status.st_ino;
    close(file);
    return error;
}

static int check_peer(struct link *link, pid_t pid)
{
    struct ucred peer;
    struct proc_info info;
    if (getsockopt(link->socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0)
        return errno;
    if (peer.uid != geteuid() && peer.uid != 0 && geteuid() != 0)
        return EPERM;
    /* The kernel gives 0 for a process outside our PID namespace. */
    if (pid && peer.pid && peer.pid != pid &&
        !(proc_read(peer.pid, &info) && info.inner_pid == pid))
        return EADDRINUSE;
    link->pid = pid ? peer.pid : 0;
    return 0;
}

int agent_connect(struct link *link, const char *path, pid_t pid)
{
    *link = (struct link){.socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
    if (link->socket < 0)
        return errno;
    int error = connect_by_path(link, path);
    if (error || (error = check_peer(link, pid)))
        close(link->socket);
    return error;
}

/* A process that is killed leaves its socket. Without this they would pile up for ever. */
static void remove_if_long_stale(const struct agent_socket *found)
{
    enum { GRACE_SECONDS = 60 };
    struct stat status;
    if (kill(found->pid, 0) != 0 && errno == ESRCH && lstat(found->path, &status) == 0 &&
        status.st_uid == geteuid() && status.st_mtime + GRACE_SECONDS < time(NULL))
        unlink(found->path);
}

int agent_connect_to_found(struct link *link, const struct agent_socket *found)
{
    int error = agent_connect(link, found->path, found->pid);
    if (error == ECONNREFUSED)
        remove_if_long_stale(found);
    return error;
}

char *agent_socket_path(pid_t pid)
{
    char *path = socket_folder();
    replace_text(&path, xasprintf("%s/%d.sock", path, pid));
    return path;
}

int agent_connect_to_pid(struct link *link, pid_t pid)
{
    struct proc_info info;
    char *path = agent_socket_path(pid);
    int error = agent_connect(link, path, pid);
    if (!error && link->pid && link->pid != pid) {
        close(link->socket); /* That process has this pid only within its own namespace. */
        error = ENOENT;
    }
    if (error && proc_read(pid, &info)) {
        replace_text(&path, proc_socket_path(pid, &info));
        int other = agent_connect(link, path, pid);
        error = error == ENOENT || !other ? other : error;
    }
    free(path);
    return error;
}
