/* The program that tells `run` which signals went to its whole group. See commands/run/witness.h.
 */
#include "tui/commands/run/witness.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    GRACE_NS = 50 * 1000 * 1000, /* systemd signals the processes of a service one after another */
    CHECK_MS = 50
};

static bool has_signal(int number)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, number);
    return sigtimedwait(&wanted, NULL, &(struct timespec){.tv_nsec = GRACE_NS}) == number;
}

static bool is_stopped(pid_t pid)
{
    char path[sizeof "/proc/2147483647/stat"], line[128] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE *in = fopen(path, "re");
    if (!in)
        return false;
    size_t size = fread(line, 1, sizeof line - 1, in);
    fclose(in);
    const char *name_end = size > 0 ? strrchr(line, ')') : NULL;
    return name_end && strncasecmp(name_end, ") T", strlen(") T")) == 0;
}

int main(void)
{
    struct witness_request request = {0};
    for (pid_t parent = getppid();;) {
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, request.stopped ? CHECK_MS : -1) ==
            0) {
            if (!is_stopped(request.stopped) && is_stopped(parent))
                kill(parent, SIGCONT);
            continue;
        }
        if (read(STDIN_FILENO, &request, sizeof request) != sizeof request)
            break;
        if (request.signal &&
            write(STDIN_FILENO, &(char){(char)has_signal(request.signal)}, 1) != 1)
            break;
    }
    return write(STDOUT_FILENO, "", 1) != 1;
}
