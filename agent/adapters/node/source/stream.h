/* Reads a long text a piece at a time, so that a source map of any size takes little memory. */
#ifndef NODE_STREAM_H
#define NODE_STREAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { STREAM_PIECE = 16384, END_OF_TEXT = -1 };

/* Only `read` and `data` need to be set. The struct is too large for the stack of a host. */
struct text_stream {
    /* Gives the bytes from `offset` on, and returns how many. That is 0 at the end. */
    size_t (*read)(void *data, size_t offset, char *bytes, size_t size);
    void *data;

    enum { PLAIN, BASE64, PERCENTS } encoding;
    size_t offset;     /* of the next piece */
    size_t next, size; /* within this one */
    char piece[STREAM_PIECE];
};

/* Returns the next piece's first byte, or END_OF_TEXT. */
int stream_refill(struct text_stream *stream);

static inline int stream_next(struct text_stream *stream)
{
    return stream->next < stream->size ? (uint8_t)stream->piece[stream->next++]
                                       : stream_refill(stream);
}

/* If the text is a data: URL, this returns true, and the stream goes on with what the URL holds. */
bool stream_enter_data_url(struct text_stream *stream);

/* This is the `read` of a stream whose data points to a descriptor. */
size_t stream_read_file(void *descriptor, size_t offset, char *bytes, size_t size);

#endif
