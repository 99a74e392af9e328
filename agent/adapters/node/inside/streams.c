#include "agent/adapters/node/inside/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define BAILOUT "[bailout (kind: "

enum {
    LINE_ROOM = 1024,
    LINE_END_KEPT = 256,
    HIGH_DESCRIPTOR = 255,
    MOST_DESCRIPTORS_TRIED = 4096
};

struct log {
    const struct streams *streams;
    size_t length;
    char line[LINE_ROOM];
};

struct trace {
    const struct streams *streams;
    bool is_within_line, is_dropping;
};

/* It takes a high number, so that the program's own files get the numbers that they would. */
bool streams_prepare(struct streams *streams)
{
    int low = memfd_create("jittop", MFD_CLOEXEC);
    if (low < 0)
        return false;
    int high = fcntl(low, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
    high = high >= 0 ? high : fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(low);
    streams->descriptor = high;
    return high >= 0;
}

void streams_abandon(struct streams *streams)
{
    close(streams->descriptor);
}

/* This is V8's own test, which sockets pass too. */
static bool passes_for_file(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && (status.st_mode & S_IFREG);
}

/* V8 aborts if a stream fails that test. So if the program has closed our descriptor and has none
 * to spare, one of its own is shown instead. It is never read, written or closed. */
static int descriptor_to_show(struct streams *streams)
{
    if (passes_for_file(streams->descriptor) || streams_prepare(streams))
        return streams->descriptor;
    int descriptor = 0;
    while (descriptor < MOST_DESCRIPTORS_TRIED && !passes_for_file(descriptor))
        descriptor++;
    return descriptor;
}

static FILE *open_stream(struct streams *streams, void *cookie, cookie_io_functions_t functions)
{
    FILE *stream = fopencookie(cookie, "w", functions);
    if (stream)
        stream->_fileno = descriptor_to_show(streams);
    else
        free(cookie);
    return stream;
}

static ssize_t write_log(void *cookie, const char *bytes, size_t size)
{
    struct log *log = cookie;
    int saved_errno = errno;
    for (size_t i = 0; i < size; i++) {
        if (log->length == LINE_ROOM) {
            memcpy(log->line + LINE_END_KEPT, log->line + LINE_ROOM - LINE_END_KEPT, LINE_END_KEPT);
            log->length = 2 * LINE_END_KEPT;
        }
        log->line[log->length++] = bytes[i];
        if (bytes[i] == '\n') {
            log->line[log->length - 1] = '\0';
            log->length = 0;
            log->streams->on_line(log->line);
        }
    }
    errno = saved_errno;
    return (ssize_t)size;
}

static int close_log(void *log)
{
    free(log);
    return 0;
}

FILE *streams_open_log(struct streams *streams)
{
    struct log *log = calloc(1, sizeof *log);
    if (!log)
        return NULL;
    log->streams = streams;
    return open_stream(streams, log,
                       (cookie_io_functions_t){.write = write_log, .close = close_log});
}

static ssize_t write_trace(void *cookie, const char *bytes, size_t size)
{
    struct trace *trace = cookie;
    for (const char *end = bytes + size; bytes < end;) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        size_t length = (size_t)((newline ? newline + 1 : end) - bytes);
        if (!trace->is_within_line)
            trace->is_dropping = length >= strlen(BAILOUT) &&
                                 !memcmp(bytes, BAILOUT, strlen(BAILOUT)) &&
                                 !*trace->streams->wants_bailouts;
        if (!trace->is_dropping)
            fwrite(bytes, 1, length, stdout);
        trace->is_within_line = !newline;
        bytes += length;
    }
    return (ssize_t)size;
}

static int close_trace(void *trace)
{
    ((struct trace *)trace)->streams->on_trace_closed();
    free(trace);
    return 0;
}

FILE *streams_open_trace(struct streams *streams)
{
    struct trace *trace = calloc(1, sizeof *trace);
    if (!trace)
        return NULL;
    trace->streams = streams;
    FILE *stream = open_stream(streams, trace,
                               (cookie_io_functions_t){.write = write_trace, .close = close_trace});
    if (stream)
        setvbuf(stream, NULL, _IONBF, 0); /* to keep its order with what V8 prints directly */
    return stream;
}
