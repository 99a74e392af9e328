#include "tui/sources/child_output.h"

#include "proto/protocol.h"
#include "tui/sources/files.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <string.h>
#include <unistd.h>

enum { OPEN_FLAGS = O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC };

static void close_once(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

bool child_output_open(struct child_output *output, struct events *events)
{
    const char *name = ttyname(STDOUT_FILENO);
    int terminal = name ? open(name, OPEN_FLAGS) : -1;
    *output =
        (struct child_output){.terminal = terminal >= 0 ? terminal : open("/dev/tty", OPEN_FLAGS),
                              .master = -1,
                              .slave = -1,
                              .peer = -1,
                              .kept = temporary_file()};
    struct termios modes;
    if (output->kept < 0 || tcgetattr(output->terminal, &modes) != 0 ||
        openpty(&output->master, &output->slave, NULL, &modes, NULL) != 0) {
        child_output_close(output);
        return false;
    }
    output->usual_modes = modes.c_lflag & (ICANON | ECHO);
    output->peer = ioctl(output->master, TIOCGPTPEER, OPEN_FLAGS);
    fcntl(output->master, F_SETFD, FD_CLOEXEC);
    fcntl(output->slave, F_SETFD, FD_CLOEXEC);
    child_output_resize(output);
    return events_watch(events, &output->watch, output->master);
}

void child_output_redirect(const struct child_output *output)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (isatty(stream))
            dup2(output->slave, stream);
}

void child_output_resize(const struct child_output *output)
{
    struct winsize size;
    if (ioctl(output->terminal, TIOCGWINSZ, &size) == 0)
        ioctl(output->master, TIOCSWINSZ, &size);
}

/* A read of no bytes fails exactly when another process is blocked in a read of that terminal. */
bool child_output_is_claimed(const struct child_output *output)
{
    struct termios modes;
    return output->is_on_alternate_screen ||
           (tcgetattr(output->master, &modes) == 0 && (output->usual_modes & ~modes.c_lflag)) ||
           (read(output->peer, &modes, 0) < 0 && errno == EAGAIN);
}

static void follow_screen_switches(struct child_output *output)
{
    static const char sequence[] = "\033[?1049"; /* and then h to enter, or l to leave */
    for (const char *at = output->held; at < output->held + output->held_size; at++) {
        bool is_whole = output->matched >= sizeof sequence - 1;
        if (is_whole && (*at == 'h' || *at == 'l'))
            output->is_on_alternate_screen = *at == 'h';
        output->matched =
            !is_whole && *at == sequence[output->matched] ? output->matched + 1 : *at == *sequence;
    }
}

/* Where both terminals put a carriage return before a newline, the first one is taken out. */
static void print(const struct child_output *output, char *bytes, size_t size)
{
    struct termios modes;
    bool adds_returns = tcgetattr(output->terminal, &modes) == 0 && (modes.c_oflag & OPOST) &&
                        (modes.c_oflag & ONLCR);
    size_t length = 0;
    for (size_t i = 0; i < size; i++)
        if (!adds_returns || bytes[i] != '\r' || i + 1 == size || bytes[i + 1] != '\n')
            bytes[length++] = bytes[i];
    write_all(output->terminal, bytes, length);
}

/* The leader of the command's session adds to the file too, while we are stopped. */
static void print_kept(struct child_output *output)
{
    char bytes[16 * 1024];
    off_t end = output->is_full ? -1 : lseek(output->kept, 0, SEEK_CUR);
    output->size = end < 0 ? output->size : (uint64_t)end;
    while (output->is_passing && output->printed < output->size) {
        size_t wanted = smaller(sizeof bytes, output->size - output->printed);
        ssize_t size = pread(output->kept, bytes, wanted, (off_t)output->printed);
        output->printed += wanted;
        print(output, bytes, size > 0 ? (size_t)size : 0);
    }
}

bool child_output_read(struct child_output *output)
{
    output->watch.is_ready = false;
    print_kept(output);
    if (output->master < 0 || output->is_full)
        return false;
    ssize_t size = read(output->master, output->held, sizeof output->held);
    if (size <= 0) {
        if (size == 0 || (errno != EAGAIN && errno != EINTR)) { /* The last writer has gone. */
            events_unwatch(&output->watch);
            close_once(&output->master);
        }
        return false;
    }
    output->held_size = (size_t)size;
    follow_screen_switches(output);
    if (output->is_passing)
        print(output, output->held, output->held_size);
    else if (write_all(output->kept, output->held, output->held_size) == 0)
        output->size += output->held_size;
    else
        output->is_full = true;
    return true;
}

void child_output_drain(struct child_output *output)
{
    enum { READS = 256 }; /* That is more than a pseudo-terminal holds, yet it has an end. */
    for (int i = 0; i < READS && child_output_read(output); i++)
        continue;
}

void child_output_pass(struct child_output *output, bool is_passing)
{
    output->is_passing = is_passing;
    print_kept(output);
    if (is_passing && output->is_full) {
        print(output, output->held, output->held_size);
        output->is_full = false;
    }
}

bool child_output_relay_keys(struct child_output *output, bool has_keys)
{
    if (has_keys && output->key_count == 0) {
        ssize_t size = read(output->terminal, output->keys, sizeof output->keys);
        output->key_count = size > 0 ? (size_t)size : 0;
    }
    ssize_t taken = output->key_count ? write(output->master, output->keys, output->key_count) : 0;
    if (taken > 0) {
        output->key_count -= (size_t)taken;
        memmove(output->keys, output->keys + taken, output->key_count);
    }
    return output->key_count == 0;
}

/* A process that the command left behind may still write, so one of ours stays to pass that on. */
static void relay_in_background(struct child_output *output)
{
    sigset_t none;
    if (fork() != 0)
        return;
    dup2(output->master, STDIN_FILENO);
    output->terminal = dup2(output->terminal, STDOUT_FILENO);
    closefrom(STDERR_FILENO);
    fcntl(STDIN_FILENO, F_SETFL, 0);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
    for (ssize_t size; (size = read(STDIN_FILENO, output->held, sizeof output->held)) > 0;)
        print(output, output->held, (size_t)size);
    _exit(0);
}

void child_output_close(struct child_output *output)
{
    close_once(&output->slave);
    close_once(&output->peer);
    child_output_pass(output, true);
    child_output_drain(output);
    events_unwatch(&output->watch);
    if (output->master >= 0)
        relay_in_background(output);
    close_once(&output->master);
    close_once(&output->kept);
    close_once(&output->terminal);
}
