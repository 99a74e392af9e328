#include "tui/sources/processes/search.h"

#include "proto/protocol.h"

#include <limits.h>
#include <stdlib.h>

enum { MOST_PIDS_AT_ONCE = 4096 }; /* so many always fit on a command line */

struct search_run {
    uv_pipe_t pipe;
    struct search *search;
    pid_t probe;
    uint64_t pid; /* the digits of the line that is being read */
    char input[1024];
};

void search_init(struct search *search, struct events *events,
                 void (*on_found)(void *data, pid_t pid), void *data)
{
    *search = (struct search){.events = events, .on_found = on_found, .data = data};
}

void search_ask(struct search *search, pid_t pid)
{
    PUSH(search->waiting) = pid;
}

static void on_closed(uv_handle_t *pipe)
{
    free(pipe->data);
}

static void end_run(struct search *search)
{
    PUSH(search->leaving_probes) = search->run->probe;
    uv_close((uv_handle_t *)&search->run->pipe, on_closed);
    search->run = NULL;
}

static void on_allocate(uv_handle_t *pipe, size_t suggested, uv_buf_t *room)
{
    struct search_run *run = pipe->data;
    *room = uv_buf_init(run->input, (unsigned)smaller(suggested, sizeof run->input));
}

static void on_read(uv_stream_t *pipe, ssize_t size, const uv_buf_t *bytes)
{
    struct search_run *run = pipe->data;
    for (ssize_t i = 0; i < size; i++) {
        if (bytes->base[i] != '\n') {
            run->pid = 10 * run->pid + (uint64_t)(bytes->base[i] - '0');
            continue;
        }
        if (run->pid <= INT_MAX)
            run->search->on_found(run->search->data, (pid_t)run->pid);
        run->pid = 0;
    }
    if (size < 0) {
        end_run(run->search);
        search_proceed(run->search);
    }
}

void search_proceed(struct search *search)
{
    probes_reap(&search->leaving_probes);
    if (search->run || search->waiting.count == 0)
        return;
    size_t count = smaller(search->waiting.count, MOST_PIDS_AT_ONCE);
    search->waiting.count -= count;
    pid_list batch = {search->waiting.items + search->waiting.count, count, count};
    struct link link;
    if ((search->error = probe_start_search(&link, &batch)))
        return;
    struct search_run *run = search->run = xcalloc(1, sizeof *run);
    run->search = search;
    run->probe = link.probe;
    run->pipe.data = run;
    uv_pipe_init(&search->events->loop, &run->pipe, 0);
    uv_pipe_open(&run->pipe, link.socket);
    uv_read_start((uv_stream_t *)&run->pipe, on_allocate, on_read);
}

void search_close(struct search *search)
{
    if (search->run)
        end_run(search);
    probes_finish(&search->leaving_probes);
    free(search->waiting.items);
}
