#include "tui/sources/inbox.h"

#include "tui/base/program.h"
#include "tui/sources/proc.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

bool inbox_open(struct inbox *inbox, struct events *events)
{
    /* Not $TMPDIR, which may be too long for a socket's address. */
    char folder[] = FOLDER_PREFIX "run-XXXXXX";
    *inbox = (struct inbox){.address.sun_family = AF_UNIX, .socket = -1};
    if (!mkdtemp(folder))
        return complain("cannot make a folder in /tmp: %s", strerror(errno));
    char *path = inbox->address.sun_path;
    snprintf(path, sizeof inbox->address.sun_path, "%s/run.sock", folder);
    inbox->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (inbox->socket < 0 || chmod(folder, S_IRWXU) != 0 ||
        bind(inbox->socket, (struct sockaddr *)&inbox->address, sizeof inbox->address) != 0 ||
        listen(inbox->socket, SOMAXCONN) != 0)
        return complain("cannot listen on %s: %s", path, strerror(errno));
    /* Root's command may become another user. */
    chmod(path, 0666);
    if (geteuid() == 0)
        chmod(folder, 0711);
    return events_watch(events, &inbox->watch, inbox->socket);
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

void inbox_accept(struct inbox *inbox, struct live *live)
{
    int socket;
    while ((socket = accept4(inbox->socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0) {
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
    inbox->watch.is_ready = false;
}

void inbox_close(struct inbox *inbox)
{
    events_unwatch(&inbox->watch);
    if (inbox->socket >= 0)
        close(inbox->socket);
    if (*inbox->address.sun_path) {
        unlink(inbox->address.sun_path);
        rmdir(dirname(inbox->address.sun_path));
    }
}
