#include "tui/sources/capture.h"

#include "tui/sources/tape.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <unistd.h>

bool capture_open(struct capture *capture, struct events *events)
{
    *capture = (struct capture)CAPTURE_CLOSED;
    capture->terminal = isatty(STDOUT_FILENO) ? STDOUT_FILENO : STDERR_FILENO;
    struct termios modes;
    struct winsize size = {0};
    if (tcgetattr(capture->terminal, &modes) != 0)
        return true;
    ioctl(capture->terminal, TIOCGWINSZ, &size);
    modes.c_oflag &= ~(tcflag_t)OPOST; /* the real terminal will do that */
    if ((capture->kept = temporary_file()) < 0 ||
        openpty(&capture->master, &capture->slave, NULL, &modes, &size) != 0)
        return false;
    fcntl(capture->master, F_SETFD, FD_CLOEXEC);
    fcntl(capture->slave, F_SETFD, FD_CLOEXEC);
    return events_watch(events, &capture->watch, capture->master);
}

void capture_redirect(const struct capture *capture)
{
    if (isatty(STDIN_FILENO))
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
        if (isatty(stream))
            dup2(capture->slave, stream);
}

static void close_once(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

void capture_detach(struct capture *capture)
{
    close_once(&capture->slave);
}

bool capture_read(struct capture *capture)
{
    capture->watch.is_ready = false;
    if (capture->master < 0 || capture->is_full)
        return false;
    ssize_t size = read(capture->master, capture->held, sizeof capture->held);
    if (size <= 0) {
        if (size == 0 || (errno != EAGAIN && errno != EINTR)) { /* the last writer has gone */
            events_unwatch(&capture->watch);
            close_once(&capture->master);
        }
        return false;
    }
    capture->held_size = (size_t)size;
    if (capture->kept < 0)
        write_all(capture->terminal, capture->held, capture->held_size);
    else if (write_all(capture->kept, capture->held, capture->held_size) == 0)
        capture->size += capture->held_size;
    else
        capture->is_full = true;
    return true;
}

void capture_release(struct capture *capture)
{
    char bytes[16 * 1024];
    ssize_t size;
    for (uint64_t at = 0; capture->kept >= 0 &&
                          (size = pread(capture->kept, bytes,
                                        smaller(sizeof bytes, capture->size - at), (off_t)at)) > 0;
         at += (uint64_t)size)
        write_all(capture->terminal, bytes, (size_t)size);
    if (capture->is_full)
        write_all(capture->terminal, capture->held, capture->held_size);
    capture->is_full = false;
    close_once(&capture->kept);
}

/* A process that the command left behind may still write, so one of ours stays to pass that on. */
static void relay_in_background(struct capture *capture)
{
    sigset_t none;
    if (fork() != 0)
        return;
    dup2(capture->master, STDIN_FILENO);
    dup2(capture->terminal, STDOUT_FILENO);
    closefrom(STDERR_FILENO);
    fcntl(STDIN_FILENO, F_SETFL, 0);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
    for (ssize_t size; (size = read(STDIN_FILENO, capture->held, sizeof capture->held)) > 0;)
        write_all(STDOUT_FILENO, capture->held, (size_t)size);
    _exit(0);
}

void capture_close(struct capture *capture)
{
    enum { READS_TO_DRAIN = 256 }; /* more than a pseudo-terminal holds, yet not for ever */
    capture_detach(capture);
    capture_release(capture);
    for (int i = 0; i < READS_TO_DRAIN && capture_read(capture); i++)
        continue;
    events_unwatch(&capture->watch);
    if (capture->master >= 0)
        relay_in_background(capture);
    close_once(&capture->master);
}
