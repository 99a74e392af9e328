#include "tui/sources/recording_file.h"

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

static bool begin(struct recording_file *recording, int file, const char *name)
{
    *recording = (struct recording_file){.is_open = file >= 0, .file = file, .name = name};
    if (recording->is_open)
        recorder_begin(&recording->recorder);
    return recording->is_open;
}

bool recording_file_create(struct recording_file *recording, const char *path, bool may_overwrite)
{
    if (strcmp(path, "-") == 0) {
        if (isatty(STDOUT_FILENO))
            return complain("a recording is not text; send it to a file or a pipe");
        return begin(recording, fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "standard output");
    }
    /* A pipe, a device or an empty file has nothing to lose. */
    struct stat status;
    may_overwrite |= stat(path, &status) == 0 && (!S_ISREG(status.st_mode) || status.st_size == 0);
    int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (may_overwrite ? 0 : O_EXCL);
    if (begin(recording, open(path, flags, 0666), path)) {
        recording->is_name_a_path = true;
        return true;
    }
    if (errno == EEXIST)
        return complain("%s exists already; choose another name, or add --force to overwrite it",
                        path);
    return complain("cannot create %s: %s", path, strerror(errno));
}

bool recording_file_create_temporary(struct recording_file *recording)
{
    return begin(recording, temporary_file(), "a temporary file");
}

void recording_file_flush(struct recording_file *recording)
{
    struct buffer *out = &recording->recorder.out;
    /* What the file held stays until there is something to replace it. A pipe gives EINVAL. */
    if (recording->is_open && recording->is_name_a_path && recording->size == 0 &&
        ftruncate(recording->file, 0) != 0 && errno != EINVAL)
        recording->error = errno;
    if (recording->is_open && !recording->error)
        recording->error = out->failed ? ENOMEM : write_all(recording->file, out->data, out->size);
    recording->size += out->size;
    out->size = 0;
}

void recording_file_discard(struct recording_file *recording)
{
    struct stat status;
    if (!recording->is_open)
        return;
    if (recording->is_name_a_path && recording->size == 0 && lstat(recording->name, &status) == 0 &&
        S_ISREG(status.st_mode) && status.st_size == 0)
        unlink(recording->name);
    close(recording->file);
    buffer_free(&recording->recorder.out);
    recording->is_open = false;
}

bool recording_file_close(struct recording_file *recording)
{
    if (!recording->is_open)
        return true;
    recorder_finish(&recording->recorder);
    recording_file_flush(recording);
    recording_file_discard(recording);
    if (recording->error && recording->error != EPIPE)
        return complain("cannot write to %s: %s; the recording ends there", recording->name,
                        strerror(recording->error));
    return true;
}
