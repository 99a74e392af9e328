#include "tui/commands/report_file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_file(const char *path, int descriptor)
{
    struct stat named, opened;
    return stat(path, &named) == 0 && fstat(descriptor, &opened) == 0 && S_ISREG(named.st_mode) &&
           named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

static bool take_stream(struct report_file *file, FILE *stream)
{
    *file = (struct report_file){stream,
                                 .name = stream == stdout ? "standard output" : "standard error"};
    return true;
}

bool report_file_open(struct report_file *file, const struct options *options, FILE *usual,
                      const struct recording_file *recording)
{
    const char *path = options->output;
    *file = (struct report_file){.name = path};
    if (options->format == FORMAT_PPROF &&
        (path ? strcmp(path, "-") == 0 && isatty(STDOUT_FILENO) : isatty(fileno(usual))))
        return complain("a profile for pprof is not text; name a file for it with --output");
    if (!path || is_same_file(path, STDERR_FILENO))
        return take_stream(file, path ? stderr : usual);
    if (recording && (strcmp(path, options->record) == 0 || is_same_file(path, recording->file)))
        return complain("%s cannot hold both the recording and the report; choose another name",
                        path);
    if (strcmp(path, "-") == 0 || is_same_file(path, STDOUT_FILENO))
        return take_stream(file, stdout);
    if (!(options->given & OPTION_FORCE) && path_is_recording(path))
        return complain("%s is a recording, and --output is for the report; choose another name",
                        path);
    file->is_new = (file->out = fopen(path, "axe")) != NULL;
    return file->is_new || (file->out = fopen(path, "ae")) ||
           complain("cannot create %s: %s", path, strerror(errno));
}

bool report_file_begin(struct report_file *file)
{
    file->is_new = false;
    if (file->out == stderr)
        setvbuf(stderr, NULL, _IOFBF, 0);
    else if (file->out != stdout && ftruncate(fileno(file->out), 0) != 0 &&
             errno != EINVAL) /* as for a pipe */
        return complain("cannot write to %s: %s", file->name, strerror(errno));
    return true;
}

bool report_file_finish(const struct report_file *file)
{
    return finish_output(file->out, file->name);
}

void report_file_close(struct report_file *file)
{
    if (file->is_new && is_same_file(file->name, fileno(file->out)))
        unlink(file->name);
    if (file->out && file->out != stdout && file->out != stderr)
        fclose(file->out);
}
