#include "agent/adapters/node/inside/streams.h"

#include "agent/adapters/node/inside/deopts.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINE_ROOM = 1024, LINE_END_KEPT = 256, MOST_DESCRIPTORS_TRIED = 4096 };

struct stream {
    const struct streams *streams;
    bool is_bailout; /* The line that a trace is within tells of a deoptimisation. */
    bool is_written;
    size_t length;
    char line[LINE_ROOM];
};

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
    if (passes_for_file(streams->memory->descriptor) || own_memory_open(streams->memory))
        return streams->memory->descriptor;
    int descriptor = 0;
    while (descriptor < MOST_DESCRIPTORS_TRIED && !passes_for_file(descriptor))
        descriptor++;
    return descriptor;
}

static FILE *open_stream(struct streams *streams, cookie_io_functions_t functions)
{
    struct stream *stream = calloc(1, sizeof *stream);
    FILE *file = stream ? fopencookie(stream, "w", functions) : NULL;
    if (!file) {
        free(stream);
        return NULL;
    }
    stream->streams = streams;
    file->_fileno = descriptor_to_show(streams);
    return file;
}

static ssize_t write_lines(void *cookie, const char *bytes, size_t size)
{
    struct stream *stream = cookie;
    int saved_errno = errno;
    for (size_t i = 0; i < size; i++) {
        if (stream->length == LINE_ROOM) {
            memcpy(stream->line + LINE_END_KEPT, stream->line + LINE_ROOM - LINE_END_KEPT,
                   LINE_END_KEPT);
            stream->length = 2 * LINE_END_KEPT;
        }
        stream->line[stream->length++] = bytes[i];
        if (bytes[i] == '\n') {
            stream->line[stream->length - 1] = '\0';
            stream->length = 0;
            stream->streams->on_line(stream->line);
        }
    }
    errno = saved_errno;
    return (ssize_t)size;
}

static int close_log(void *stream)
{
    free(stream);
    return 0;
}

FILE *streams_open_log(struct streams *streams)
{
    return open_stream(streams, (cookie_io_functions_t){.write = write_lines, .close = close_log});
}

static ssize_t write_trace(void *cookie, const char *bytes, size_t size)
{
    struct stream *stream = cookie;
    stream->is_written = true;
    for (const char *end = bytes + size; bytes < end;) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        size_t length = (size_t)((newline ? newline + 1 : end) - bytes);
        if (stream->length == 0)
            stream->is_bailout =
                length >= strlen(BAILOUT) && !memcmp(bytes, BAILOUT, strlen(BAILOUT));
        if (!stream->is_bailout || *stream->streams->wants_bailouts)
            fwrite(bytes, 1, length, stdout);
        if (stream->is_bailout)
            write_lines(stream, bytes, length);
        else
            stream->length = !newline; /* Only the start of such a line matters. */
        bytes += length;
    }
    return (ssize_t)size;
}

static int close_trace(void *cookie)
{
    struct stream *stream = cookie;
    stream->streams->on_trace_closed(stream->is_written);
    free(stream);
    return 0;
}

FILE *streams_open_trace(struct streams *streams)
{
    FILE *file =
        open_stream(streams, (cookie_io_functions_t){.write = write_trace, .close = close_trace});
    if (file)
        setvbuf(file, NULL, _IONBF, 0); /* to keep its order with what V8 prints directly */
    return file;
}
