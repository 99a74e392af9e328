/* One of a live session's connections, and what it asks of the agent or the probe. */
#ifndef TUI_CONNECTION_H
#define TUI_CONNECTION_H

#include "proto/reader.h"
#include "tui/model/sessions/session.h"
#include "tui/sources/processes/link.h"
#include "tui/sources/processes/stream_copy.h"

struct connection {
    uv_pipe_t pipe;
    struct live *live;
    struct link link;
    struct stream_info stream; /* its id is 0 until a probe has said hello */
    struct reader reader;
    struct stream_copy *copy;
    uint64_t samples, awaited_samples;
    bool is_hurried, has_finished;
    char *error;   /* that it sent */
    char *command; /* of its hello, with all arguments */
};

/* Whether it still gets its samples sooner than the interval. */
bool connection_is_early(const struct connection *connection);

/* The interval is in nanoseconds. */
void connection_ask_for_interval(const struct connection *connection, uint64_t interval);

/* Does nothing for an agent, or without a name. */
void connection_ask_for_code(const struct connection *connection, const char *name);

#endif
