#include "agent/server/listener.h"

#include "proto/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

int listener_locate(struct listener *listener)
{
    char fallback[sizeof FOLDER_PREFIX + 10], here[sizeof listener->address.sun_path] = "";
    const char *folder = secure_getenv(FOLDER_VARIABLE);
    if (!folder || !*folder) {
        snprintf(fallback, sizeof fallback, FOLDER_PREFIX "%u", geteuid());
        folder = fallback;
    }
    /* The host may change directory later. */
    if (*folder != '/' && !getcwd(here, sizeof here))
        return errno == ERANGE ? -ENAMETOOLONG : -errno;
    /* With a slash at its end, lstat would follow a symlink. */
    int length = (int)strnlen(folder, PATH_MAX);
    while (length > 1 && folder[length - 1] == '/')
        length--;

    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (snprintf(address.sun_path, sizeof address.sun_path, "%s%s%.*s/%d.sock", here,
                 *here ? "/" : "", length, folder, getpid()) >= (int)sizeof address.sun_path)
        return -ENAMETOOLONG;
    listener->address = address;
    return 0;
}

/* Whoever can write to the folder could put a socket of their own in the place of ours. */
static int prepare_folder(struct sockaddr_un address)
{
    char *folder = address.sun_path;
    struct stat status;
    *strrchr(folder, '/') = '\0';
    if (mkdir(folder, S_IRWXU) == 0)
        chmod(folder, S_IRWXU); /* whatever the host's umask is */
    else if (errno != EEXIST)
        return -errno;
    if (lstat(folder, &status) != 0)
        return -errno;
    if (!S_ISDIR(status.st_mode))
        return S_ISLNK(status.st_mode) ? -ELOOP : -ENOTDIR;
    if (status.st_uid != geteuid() || (status.st_mode & (S_IWOTH | S_ISVTX)) == S_IWOTH)
        return -EPERM;
    return 0;
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static int close_with_error(int descriptor, int error)
{
    close(descriptor);
    return error;
}

static int connect_to(const struct sockaddr_un *address)
{
    int connection = new_socket();
    if (connection < 0)
        return -errno;
    if (connect(connection, (const struct sockaddr *)address, sizeof *address) != 0)
        return close_with_error(connection, -errno);
    return connection;
}

/* A socket that nobody answers is left over from before an exec, or from an earlier process. */
static int clear_path(const struct sockaddr_un *address)
{
    int probe = connect_to(address);
    if (probe >= 0)
        return close_with_error(probe, -EADDRINUSE);
    if (probe == -EAGAIN)
        return -EADDRINUSE;
    if (probe == -ECONNREFUSED)
        return unlink(address->sun_path) == 0 ? 0 : -errno;
    return probe == -ENOENT ? 0 : probe;
}

int listener_open(struct listener *listener)
{
    const struct sockaddr_un *address = &listener->address;
    int error = prepare_folder(*address);
    if (error || (error = clear_path(address)))
        return error;
    int fresh = new_socket();
    if (fresh < 0)
        return -errno;
    struct stat status;
    /* Nobody can connect before `listen`, so the mode is set in time. */
    if (bind(fresh, (const struct sockaddr *)address, sizeof *address) != 0 ||
        chmod(address->sun_path, S_IRUSR | S_IWUSR) != 0 || listen(fresh, SOMAXCONN) != 0 ||
        lstat(address->sun_path, &status) != 0 || dup2(fresh, listener->socket) < 0)
        return close_with_error(fresh, -errno);
    close(fresh);
    listener->inode = status.st_ino;
    listener->is_listening = true;
    return 0;
}

bool listener_was_deleted(const struct listener *listener)
{
    struct stat status;
    const char *path = listener->address.sun_path;
    return *path && lstat(path, &status) != 0 && errno == ENOENT;
}

void listener_unlink(const struct listener *listener)
{
    struct stat status;
    const char *path = listener->address.sun_path;
    if (listener->is_listening && lstat(path, &status) == 0 && status.st_ino == listener->inode)
        unlink(path);
}

static int if_trusted(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (connection < 0)
        return connection;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
        (peer.uid != 0 && peer.uid != geteuid()))
        return close_with_error(connection, -EACCES);
    return connection;
}

int listener_accept(const struct listener *listener)
{
    int connection = accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    return if_trusted(connection < 0 ? -errno : connection);
}

int connect_to_viewer(const struct sockaddr_un *address)
{
    return if_trusted(connect_to(address));
}

void report_missed(const struct sockaddr_un *run_address)
{
    char path[sizeof run_address->sun_path + sizeof ".missed"];
    snprintf(path, sizeof path, "%s.missed", run_address->sun_path);
    int file = open(path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file >= 0)
        close_with_error(file, (int)write(file, "", 1));
}
