#include "tui/sources/processes/stream_copy.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

struct stream_copy {
    uv_pipe_t pipe;
    uv_shutdown_t shutdown;
};

struct piece {
    uv_write_t request;
    char bytes[];
};

struct stream_copy *stream_copy_open(struct events *events, int socket)
{
    struct stream_copy *copy = xcalloc(1, sizeof *copy);
    uv_pipe_init(&events->loop, &copy->pipe, 0);
    uv_pipe_open(&copy->pipe, socket);
    return copy;
}

static void on_written(uv_write_t *request, int status)
{
    (void)status;
    free(request);
}

void stream_copy_write(struct stream_copy *copy, const char *bytes, size_t size)
{
    if (!copy)
        return;
    struct piece *piece = xcalloc(1, sizeof *piece + size);
    uv_buf_t buffer = uv_buf_init(memcpy(piece->bytes, bytes, size), (unsigned)size);
    if (uv_write(&piece->request, (uv_stream_t *)&copy->pipe, &buffer, 1, on_written) != 0)
        free(piece);
}

static void on_closed(uv_handle_t *pipe)
{
    free(pipe);
}

static void on_shut_down(uv_shutdown_t *request, int status)
{
    (void)status;
    uv_close((uv_handle_t *)request->handle, on_closed);
}

void stream_copy_close(struct stream_copy *copy)
{
    if (copy && uv_shutdown(&copy->shutdown, (uv_stream_t *)&copy->pipe, on_shut_down) != 0)
        uv_close((uv_handle_t *)&copy->pipe, on_closed);
}
