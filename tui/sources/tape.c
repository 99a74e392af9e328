#include "tui/sources/tape.h"

#include "tui/base/program.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int write_all(int descriptor, const char *bytes, size_t size)
{
    while (size > 0) {
        ssize_t written = write(descriptor, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

int temporary_file(void)
{
    FILE *stream = tmpfile();
    int file = stream ? fcntl(fileno(stream), F_DUPFD_CLOEXEC, 0) : -1;
    if (stream)
        fclose(stream);
    return file;
}

static bool begin(struct tape *tape, int file, const char *name)
{
    *tape = (struct tape){.is_open = file >= 0, .file = file, .name = name};
    if (tape->is_open)
        recorder_begin(&tape->recorder);
    return tape->is_open;
}

bool tape_create(struct tape *tape, const char *path, bool may_overwrite)
{
    if (strcmp(path, "-") == 0) {
        if (isatty(STDOUT_FILENO))
            return complain("a recording is not text; send it to a file or a pipe");
        return begin(tape, fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "standard output");
    }
    /* A pipe, a device or an empty file has nothing to lose. */
    struct stat status;
    may_overwrite |= stat(path, &status) == 0 && (!S_ISREG(status.st_mode) || status.st_size == 0);
    int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (may_overwrite ? 0 : O_EXCL);
    if (begin(tape, open(path, flags, 0666), path)) {
        tape->is_name_a_path = true;
        return true;
    }
    if (errno == EEXIST)
        return complain("%s exists already; choose another name, or add --force to overwrite it",
                        path);
    return complain("cannot create %s: %s", path, strerror(errno));
}

bool tape_create_temporary(struct tape *tape)
{
    return begin(tape, temporary_file(), "a temporary file");
}

void tape_flush(struct tape *tape)
{
    struct buffer *out = &tape->recorder.out;
    /* What the file held stays until there is something to replace it. A pipe gives EINVAL. */
    if (tape->is_open && tape->is_name_a_path && tape->size == 0 && ftruncate(tape->file, 0) != 0 &&
        errno != EINVAL)
        tape->error = errno;
    if (tape->is_open && !tape->error)
        tape->error = out->failed ? ENOMEM : write_all(tape->file, out->data, out->size);
    tape->size += out->size;
    out->size = 0;
}

void tape_discard(struct tape *tape)
{
    struct stat status;
    if (!tape->is_open)
        return;
    if (tape->is_name_a_path && tape->size == 0 && lstat(tape->name, &status) == 0 &&
        S_ISREG(status.st_mode) && status.st_size == 0)
        unlink(tape->name);
    close(tape->file);
    buffer_free(&tape->recorder.out);
    tape->is_open = false;
}

bool tape_close(struct tape *tape)
{
    if (!tape->is_open)
        return true;
    recorder_finish(&tape->recorder);
    tape_flush(tape);
    tape_discard(tape);
    if (tape->error && tape->error != EPIPE)
        return complain("cannot write to %s: %s; the recording ends there", tape->name,
                        strerror(tape->error));
    return true;
}
