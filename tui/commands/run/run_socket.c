#include "tui/commands/run/run_socket.h"

#include "tui/base/program.h"
#include "tui/sources/processes/proc.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* A socket that carries a copy of a stream has an abstract name, which ends in the agent's pid. */
#define COPY_PREFIX "jittop-copy-"

bool run_socket_open(struct run_socket *listener, struct events *events)
{
    /* This is not in $TMPDIR, which may be too long for a socket's address. */
    char folder[] = FOLDER_PREFIX "run-XXXXXX";
    *listener = (struct run_socket){.address.sun_family = AF_UNIX, .socket = -1};
    const char *outer = getenv(RUN_VARIABLE);
    listener->outer.sun_family = AF_UNIX;
    snprintf(listener->outer.sun_path, sizeof listener->outer.sun_path, "%s", outer ? outer : "");
    if (!mkdtemp(folder))
        return complain("cannot make a folder in /tmp: %s", strerror(errno));
    char *path = listener->address.sun_path;
    snprintf(path, sizeof listener->address.sun_path, "%s/run.sock", folder);
    listener->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener->socket < 0 || chmod(folder, S_IRWXU) != 0 ||
        bind(listener->socket, (struct sockaddr *)&listener->address, sizeof listener->address) !=
            0 ||
        listen(listener->socket, SOMAXCONN) != 0)
        return complain("cannot listen on %s: %s", path, strerror(errno));
    listener->missed = xasprintf("%s.missed", path);
    mknod(listener->missed, S_IFREG, 0);
    /* Root's command may become another user. */
    chmod(path, 0666);
    chmod(listener->missed, 0622);
    if (geteuid() == 0)
        chmod(folder, 0711);
    return events_watch(events, &listener->watch, listener->socket);
}

static bool read_peer(int socket, struct ucred *peer)
{
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, peer, &(socklen_t){sizeof *peer}) == 0;
}

static bool is_trusted(const struct ucred *peer)
{
    return peer->uid == geteuid() || peer->uid == 0;
}

static bool is_our_descendant(pid_t pid)
{
    while (pid > 1 && pid != getpid())
        pid = proc_parent(pid);
    return pid == getpid();
}

/* Returns a connection to the outer `run`, or 0. */
static int connect_copy(struct run_socket *listener, pid_t pid)
{
    if (!*listener->outer.sun_path)
        return 0;
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    struct ucred peer;
    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, COPY_PREFIX "%d-%" PRIu64 "-%d", getpid(),
             listener->copies++, pid);
    int copy = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (copy < 0)
        return 0;
    if (bind(copy, (struct sockaddr *)&name, sizeof name) == 0 &&
        connect(copy, (struct sockaddr *)&listener->outer, sizeof listener->outer) == 0 &&
        read_peer(copy, &peer) && is_trusted(&peer))
        return copy;
    close(copy);
    return 0;
}

static void admit(struct run_socket *listener, struct live *live, int socket, const char *name)
{
    struct ucred peer;
    if (!read_peer(socket, &peer) || !(is_trusted(&peer) || is_our_descendant(peer.pid))) {
        close(socket);
        return;
    }
    bool is_copy = strncmp(name, COPY_PREFIX, strlen(COPY_PREFIX)) == 0;
    pid_t pid = is_copy ? parse_pid(strrchr(name, '-') + 1, "") : peer.pid;
    live_add(live, (struct link){.socket = socket,
                                 .pid = pid,
                                 .is_seen_from_start = true,
                                 .copy = connect_copy(listener, pid)});
}

bool run_socket_accept(struct run_socket *listener, struct live *live)
{
    bool has_accepted = false;
    listener->watch.is_ready = false;
    while (live_has_room(live)) {
        struct sockaddr_un name = {0};
        int socket = accept4(listener->socket, (struct sockaddr *)&name,
                             &(socklen_t){sizeof name - 1}, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (socket < 0 && errno != EMFILE && errno != ENFILE)
            return has_accepted;
        if (socket < 0)
            break;
        admit(listener, live, socket, name.sun_path + 1);
        has_accepted = true;
    }
    if (!has_accepted)
        usleep(10 *
               1000); /* The socket stays readable until a stream ends, and the loop would spin. */
    return has_accepted;
}

static void say_what_is_missing(const struct run_socket *listener)
{
    struct stat missed = {0};
    stat(listener->missed, &missed);
    if (missed.st_size > 0)
        complain("the report lacks %jd of the processes, which began while jittop was stopped or "
                 "too far behind; net.core.somaxconn limits how many can wait",
                 (intmax_t)missed.st_size);
    size_t waiting = 0;
    for (int socket; (socket = accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC)) >= 0; waiting++)
        close(socket);
    if (waiting > 0)
        complain("the report lacks %zu of the processes, which began after the command's end or "
                 "found no file descriptor free; ulimit -Hn limits those",
                 waiting);
}

void run_socket_close(struct run_socket *listener)
{
    if (listener->missed) {
        say_what_is_missing(listener);
        unlink(listener->missed);
        free(listener->missed);
    }
    if (listener->socket >= 0)
        close(listener->socket);
    if (*listener->address.sun_path) {
        unlink(listener->address.sun_path);
        rmdir(dirname(listener->address.sun_path));
    }
}
