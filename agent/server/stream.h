/* What one viewer has been told so far, and the frames that bring it up to date. */
#ifndef AGENT_STREAM_H
#define AGENT_STREAM_H

#include "agent/server/subject.h"
#include "proto/writer.h"

struct row;

struct stream {
    uint64_t tables_revision, declarations_revision, baselines_revision;
    const struct row *last_row;
    uint64_t *shadow; /* the value of each cell, as the viewer has it */
    size_t cell_count, shadow_size;
};

void stream_write_hello(const struct subject *subject, struct buffer *out);

/* Writes a piece of what the viewer lacks. Returns true once it lacks nothing. */
bool stream_write_definitions(struct stream *stream, const struct subject *subject,
                              struct buffer *out);

void stream_write_sample(struct stream *stream, uint64_t taken, bool is_last, struct buffer *out);
void stream_free(struct stream *stream);

#endif
