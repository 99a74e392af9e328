#include "tui/commands/run/report_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool looks_like_recording(const char *path)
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

static bool is_same_file(const char *path, int descriptor)
{
    struct stat named, opened;
    return stat(path, &named) == 0 && fstat(descriptor, &opened) == 0 && S_ISREG(named.st_mode) &&
           named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

FILE *report_file_open(const struct options *options, const struct recording_file *recording)
{
    const char *path = options->output;
    if (!path || is_same_file(path, STDERR_FILENO))
        return stderr;
    if (options->record &&
        (strcmp(path, options->record) == 0 || is_same_file(path, recording->file))) {
        complain("%s cannot hold both the recording and the report; choose another name", path);
        return NULL;
    }
    if (strcmp(path, "-") == 0 || is_same_file(path, STDOUT_FILENO))
        return stdout;
    if (!(options->given & OPTION_FORCE) && looks_like_recording(path)) {
        complain("%s is a recording, and --output is for the report; choose another name", path);
        return NULL;
    }
    FILE *out = fopen(path, "ae");
    if (!out)
        complain("cannot create %s: %s", path, strerror(errno));
    return out;
}

bool report_file_empty(FILE *out, const char *path)
{
    if (out == stderr)
        setvbuf(stderr, NULL, _IOFBF, 0);
    else if (out != stdout && ftruncate(fileno(out), 0) != 0 && errno != EINVAL) /* as for a pipe */
        return complain("cannot write to %s: %s", path, strerror(errno));
    return true;
}

void report_file_close(FILE *out)
{
    if (out && out != stdout && out != stderr)
        fclose(out);
}
