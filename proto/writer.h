/* Builds frames in memory. Running out of room only sets `failed`, so callers check once. */
#ifndef PROTO_WRITER_H
#define PROTO_WRITER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct buffer {
    char *data;
    size_t size, capacity;
    bool is_mapped; /* it grows by pages_resize, not by realloc */
    bool fixed;     /* the caller's memory, which cannot grow */
    bool failed;
    size_t frame; /* where the open frame begins */
};

#define BUFFER_OVER(array)                                                                         \
    ((struct buffer){.data = (array), .capacity = sizeof(array), .fixed = true})

enum { FRAME_HEADER = 4 };

void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
void buffer_free(struct buffer *buffer);

void pack_uint(struct buffer *buffer, uint64_t value);
void pack_int(struct buffer *buffer, int64_t value);
void pack_bool(struct buffer *buffer, bool value);
void pack_array(struct buffer *buffer, size_t items);
void pack_map(struct buffer *buffer, size_t pairs);

/* NULL becomes nil. Text over TEXT_LIMIT is cut between two characters and ends in an ellipsis. */
void pack_text(struct buffer *buffer, const char *text);

/* An array whose length is known only afterwards. Pass what `open` returned to `close`. */
size_t pack_open_array(struct buffer *buffer);
void pack_close_array(struct buffer *buffer, size_t opened, size_t items);

/* A frame is a map of fewer than 16 fields. */
void frame_begin(struct buffer *buffer, const char *type);
void frame_end(struct buffer *buffer);

/* Begins a field whose value the caller packs. */
void put_key(struct buffer *buffer, const char *key);
void put_uint(struct buffer *buffer, const char *key, uint64_t value);
void put_real(struct buffer *buffer, const char *key, double value);

/* These two leave out a field that is NULL or false. */
void put_text(struct buffer *buffer, const char *key, const char *text);
void put_flag(struct buffer *buffer, const char *key, bool flag);

#endif
