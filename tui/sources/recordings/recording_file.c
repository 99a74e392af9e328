#include "tui/sources/recordings/recording_file.h"

#include "tui/base/program.h"
#include "tui/sources/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PRIVATE = S_IRUSR | S_IWUSR };

bool path_is_recording(const char *path)
{
    struct stat status;
    char header[RECORDING_HEADER];
    int file =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    bool has_header = read(file, header, sizeof header) == sizeof header;
    close(file);
    return has_header && recording_begins_with(header, sizeof header);
}

static bool begin(struct recording_file *recording, int file, const char *name)
{
    *recording =
        (struct recording_file){.is_open = file >= 0, .file = file, .name = name, .spool = -1};
    if (!recording->is_open)
        return false;
    recording->is_pipe = is_pipe(file);
    recorder_begin(&recording->recorder);
    return true;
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
    if (begin(recording, open(path, flags, PRIVATE), path)) {
        if (fstat(recording->file, &status) == 0 && S_ISREG(status.st_mode))
            fchmod(recording->file, PRIVATE); /* It may have been there before. */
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

/* Returns how much the pipe took. It is shared with others, so we must not make it non-blocking,
 * but one that is ready takes PIPE_BUF bytes without a wait. */
static size_t send_some(struct recording_file *recording, const char *bytes, size_t size,
                        int wait_ms)
{
    size_t sent = 0;
    while (sent < size && !recording->error &&
           poll(&(struct pollfd){recording->file, POLLOUT, 0}, 1, wait_ms) > 0) {
        size_t piece = smaller(size - sent, PIPE_BUF);
        recording->error = write_all(recording->file, bytes + sent, piece);
        sent += piece;
    }
    return sent;
}

static void send_spooled(struct recording_file *recording, int wait_ms)
{
    char bytes[PIPE_BUF];
    while (recording_file_is_behind(recording)) {
        ssize_t size = pread(recording->spool, bytes, sizeof bytes, (off_t)recording->sent);
        if (size <= 0)
            recording->error = size < 0 ? errno : EIO;
        else if (send_some(recording, bytes, (size_t)size, wait_ms) > 0)
            recording->sent += (uint64_t)size;
        else if (wait_ms == 0)
            return;
    }
    if (recording->spool >= 0)
        close(recording->spool);
    recording->spool = -1;
    recording->spooled = recording->sent = 0;
}

static void send_or_spool(struct recording_file *recording, const char *bytes, size_t size)
{
    send_spooled(recording, 0);
    size_t sent = recording->spooled ? 0 : send_some(recording, bytes, size, 0);
    if (sent == size || recording->error)
        return;
    if (recording->spool < 0)
        recording->spool = temporary_file();
    recording->error =
        recording->spool < 0 ? errno : write_all(recording->spool, bytes + sent, size - sent);
    recording->spooled += size - sent;
}

void recording_file_flush(struct recording_file *recording)
{
    struct buffer *out = &recording->recorder.out;
    if (!recording->is_open)
        return;
    /* What the file held stays until there is something to replace it. A pipe gives EINVAL. */
    if (recording->is_name_a_path && recording->size == 0 && ftruncate(recording->file, 0) != 0 &&
        errno != EINVAL)
        recording->error = errno;
    recorder_seal(&recording->recorder);
    if (out->failed && !recording->error)
        recording->error = ENOMEM;
    if (!recording->error && recording->is_pipe)
        send_or_spool(recording, out->data, out->size);
    else if (!recording->error)
        recording->error = write_all(recording->file, out->data, out->size);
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
    if (recording->spool >= 0)
        close(recording->spool);
    buffer_free(&recording->recorder.out);
    recording->is_open = false;
}

bool recording_file_close(struct recording_file *recording)
{
    if (!recording->is_open)
        return true;
    recorder_finish(&recording->recorder);
    recording_file_flush(recording);
    send_spooled(recording, -1);
    recording_file_discard(recording);
    if (recording->error && recording->error != EPIPE)
        return complain("cannot write to %s: %s; the recording ends there", recording->name,
                        strerror(recording->error));
    return true;
}
