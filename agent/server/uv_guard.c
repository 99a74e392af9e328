#include "agent/server/uv_guard.h"

#include "agent/server/threads.h"
#include "proto/protocol.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

enum { DESCRIPTORS_NEEDED = 12 };

/* Takes the lowest free number. It needs no file system, so it works in a chroot. */
static int placeholder(void)
{
    return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

static ino_t pipe_inode(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && S_ISFIFO(status.st_mode) ? status.st_ino : 0;
}

/* libuv does not say where its pipe is. It is the new one, and holds the one byte of a lock. */
static bool find_pipe(struct uv_guard *guard, const int *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        ino_t inode = pipe_inode(numbers[i]);
        int bytes = 0;
        if (!inode || ioctl(numbers[i], FIONREAD, &bytes) != 0 || bytes != 1)
            continue;
        for (size_t j = i + 1; j < count; j++) {
            if (pipe_inode(numbers[j]) == inode) {
                guard->ends[0] = numbers[i];
                guard->ends[1] = numbers[j];
                guard->inode = inode;
                return true;
            }
        }
    }
    return false;
}

bool uv_guard_prime(struct uv_guard *guard)
{
    /* Closed standard streams stay filled meanwhile: libuv aborts when it closes one of those. */
    int numbers[3 + DESCRIPTORS_NEEDED];
    size_t count = 0, standard = 0;
    while (count < standard + DESCRIPTORS_NEEDED && (numbers[count] = placeholder()) >= 0)
        standard += numbers[count++] <= STDERR_FILENO && standard < 3;
    for (size_t i = standard; i < count; i++)
        close(numbers[i]);

    uv_loop_t loop;
    bool found = false;
    if (count == standard + DESCRIPTORS_NEEDED && uv_loop_init(&loop) == 0) {
        uv_loop_close(&loop);
        found = find_pipe(guard, numbers + standard, DESCRIPTORS_NEEDED);
        guard->is_primed = true;
    }
    for (size_t i = 0; i < standard; i++)
        close(numbers[i]);
    return found;
}

static bool is_hosts_file(const struct uv_guard *guard, size_t end)
{
    return fcntl(guard->ends[end], F_GETFD) >= 0 && pipe_inode(guard->ends[end]) != guard->inode;
}

/* libuv is about to close both numbers and open a new pipe. Copy the host's files away, and fill
 * every lower gap so that the new pipe gets the same two numbers. */
void uv_guard_before_reopening(struct uv_guard *guard)
{
    if (!guard->is_guarding)
        return;
    getrlimit(RLIMIT_NOFILE, &guard->limit); /* libuv aborts if it cannot have its pipe */
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){guard->limit.rlim_max, guard->limit.rlim_max});
    for (size_t end = 0; end < 2; end++) {
        guard->saved_flags[end] = fcntl(guard->ends[end], F_GETFD);
        guard->saved[end] = is_hosts_file(guard, end)
                                ? fcntl(guard->ends[end], F_DUPFD_CLOEXEC, guard->ends[1] + 1)
                                : -1;
    }
    int gap;
    while ((gap = placeholder()) >= 0 && gap <= guard->ends[1] && gap < GUARDED_NUMBERS)
        if (gap != guard->ends[0] && gap != guard->ends[1])
            guard->filled[gap / 8] |= (uint8_t)(1 << gap % 8);
    if (gap >= 0)
        close(gap);
}

void uv_guard_after_reopening(struct uv_guard *guard)
{
    if (!guard->is_guarding)
        return;
    guard->inode = pipe_inode(guard->ends[0]);
    for (size_t end = 0; end < 2; end++) {
        if (guard->saved[end] >= 0) {
            dup3(guard->saved[end], guard->ends[end],
                 guard->saved_flags[end] & FD_CLOEXEC ? O_CLOEXEC : 0);
            close(guard->saved[end]);
        } else if (guard->saved_flags[end] < 0) {
            close(guard->ends[end]); /* the host had closed it, and may count on the number */
        }
    }
    for (int gap = 0; gap < guard->ends[1] && gap < GUARDED_NUMBERS; gap++) {
        if (guard->filled[gap / 8] & 1 << gap % 8) {
            guard->filled[gap / 8] &= (uint8_t) ~(1 << gap % 8);
            close(gap);
        }
    }
    setrlimit(RLIMIT_NOFILE, &guard->limit);
}

static void *shut_down_elsewhere(void *unused)
{
    if (close_range(0, ~0U, CLOSE_RANGE_UNSHARE) == 0)
        uv_library_shutdown();
    return unused;
}

/* libuv shuts down only once. Let that be in an empty descriptor table, where it closes nothing. */
void uv_guard_before_exit(struct uv_guard *guard)
{
    pthread_t thread;
    if (guard->is_guarding && (is_hosts_file(guard, 0) || is_hosts_file(guard, 1)) &&
        pthread_create(&thread, NULL, shut_down_elsewhere, NULL) == 0)
        thread_join_within(thread, SECOND);
}
