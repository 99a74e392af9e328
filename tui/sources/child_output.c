#include "tui/sources/child_output.h"

#include "tui/sources/recording_file.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <unistd.h>

bool child_output_open(struct child_output *output, struct events *events)
{
    *output = (struct child_output)CHILD_OUTPUT_CLOSED;
    output->terminal = isatty(STDOUT_FILENO) ? STDOUT_FILENO : STDERR_FILENO;
    struct termios modes;
    struct winsize size = {0};
    if (tcgetattr(output->terminal, &modes) != 0)
        return true;
    ioctl(output->terminal, TIOCGWINSZ, &size);
    modes.c_oflag &= ~(tcflag_t)OPOST; /* the real terminal will do that */
    if ((output->kept = temporary_file()) < 0 ||
        openpty(&output->master, &output->slave, NULL, &modes, &size) != 0)
        return false;
    fcntl(output->master, F_SETFD, FD_CLOEXEC);
    fcntl(output->slave, F_SETFD, FD_CLOEXEC);
    return events_watch(events, &output->watch, output->master);
}

void child_output_redirect(const struct child_output *output)
{
    if (isatty(STDIN_FILENO))
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
        if (isatty(stream))
            dup2(output->slave, stream);
}

static void close_once(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

void child_output_detach(struct child_output *output)
{
    close_once(&output->slave);
}

bool child_output_read(struct child_output *output)
{
    output->watch.is_ready = false;
    if (output->master < 0 || output->is_full)
        return false;
    ssize_t size = read(output->master, output->held, sizeof output->held);
    if (size <= 0) {
        if (size == 0 || (errno != EAGAIN && errno != EINTR)) { /* the last writer has gone */
            events_unwatch(&output->watch);
            close_once(&output->master);
        }
        return false;
    }
    output->held_size = (size_t)size;
    if (output->kept < 0)
        write_all(output->terminal, output->held, output->held_size);
    else if (write_all(output->kept, output->held, output->held_size) == 0)
        output->size += output->held_size;
    else
        output->is_full = true;
    return true;
}

void child_output_release(struct child_output *output)
{
    char bytes[16 * 1024];
    ssize_t size;
    for (uint64_t at = 0; output->kept >= 0 &&
                          (size = pread(output->kept, bytes,
                                        smaller(sizeof bytes, output->size - at), (off_t)at)) > 0;
         at += (uint64_t)size)
        write_all(output->terminal, bytes, (size_t)size);
    if (output->is_full)
        write_all(output->terminal, output->held, output->held_size);
    output->is_full = false;
    close_once(&output->kept);
}

/* A process that the command left behind may still write, so one of ours stays to pass that on. */
static void relay_in_background(struct child_output *output)
{
    sigset_t none;
    if (fork() != 0)
        return;
    dup2(output->master, STDIN_FILENO);
    dup2(output->terminal, STDOUT_FILENO);
    closefrom(STDERR_FILENO);
    fcntl(STDIN_FILENO, F_SETFL, 0);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
    for (ssize_t size; (size = read(STDIN_FILENO, output->held, sizeof output->held)) > 0;)
        write_all(STDOUT_FILENO, output->held, (size_t)size);
    _exit(0);
}

void child_output_close(struct child_output *output)
{
    enum { READS_TO_DRAIN = 256 }; /* more than a pseudo-terminal holds, yet not for ever */
    child_output_detach(output);
    child_output_release(output);
    for (int i = 0; i < READS_TO_DRAIN && child_output_read(output); i++)
        continue;
    events_unwatch(&output->watch);
    if (output->master >= 0)
        relay_in_background(output);
    close_once(&output->master);
}
