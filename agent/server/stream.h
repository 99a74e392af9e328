/* What one viewer has been told so far, and the frames that bring it up to date. */
#ifndef AGENT_STREAM_H
#define AGENT_STREAM_H

#include "proto/writer.h"

#include <sys/types.h>

struct row;

struct stream {
    uint64_t tables_revision, declarations_revision, baselines_revision;
    const struct row *last_row;
    uint64_t *shadow; /* the value of each cell, as the viewer has it */
    size_t cell_count, shadow_size;
};

struct identity {
    const char *vm;
    pid_t parent;
    uint64_t started;
};

void stream_write_hello(const struct identity *identity, struct buffer *out);

/* Writes a piece of what the viewer lacks. Returns true once it lacks nothing. */
bool stream_write_definitions(struct stream *stream, struct buffer *out);

void stream_write_sample(struct stream *stream, uint64_t taken, bool is_last, struct buffer *out);
void stream_free(struct stream *stream);

#endif
