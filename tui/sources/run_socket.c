#include "tui/sources/run_socket.h"

#include "tui/base/program.h"
#include "tui/sources/processes/proc.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

bool run_socket_open(struct run_socket *listener, struct events *events)
{
    /* Not $TMPDIR, which may be too long for a socket's address. */
    char folder[] = FOLDER_PREFIX "run-XXXXXX";
    *listener = (struct run_socket){.address.sun_family = AF_UNIX, .socket = -1};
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
    /* Root's command may become another user. */
    chmod(path, 0666);
    if (geteuid() == 0)
        chmod(folder, 0711);
    return events_watch(events, &listener->watch, listener->socket);
}

static bool is_welcome(const struct ucred *peer)
{
    if (peer->uid == geteuid() || peer->uid == 0)
        return true;
    struct proc_info info = {.parent = peer->pid};
    while (info.parent > 1 && info.parent != getpid())
        proc_read(info.parent, &info);
    return info.parent == getpid();
}

void run_socket_accept(struct run_socket *listener, struct live *live)
{
    int socket;
    while ((socket = accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0) {
        struct ucred peer;
        if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
            is_welcome(&peer))
            live_add(live,
                     (struct link){.socket = socket, .pid = peer.pid, .is_seen_from_start = true});
        else
            close(socket);
    }
    if (errno == EMFILE || errno == ENFILE)
        usleep(10 * 1000); /* it stays readable until a stream ends, and the loop would spin */
    listener->watch.is_ready = false;
}

void run_socket_close(struct run_socket *listener)
{
    events_unwatch(&listener->watch);
    if (listener->socket >= 0)
        close(listener->socket);
    if (*listener->address.sun_path) {
        unlink(listener->address.sun_path);
        rmdir(dirname(listener->address.sun_path));
    }
}
