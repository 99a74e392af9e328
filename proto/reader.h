/* Cuts a byte stream into frames and unpacks them, in bounded memory whatever the bytes are. */
#ifndef PROTO_READER_H
#define PROTO_READER_H

#include "proto/writer.h"

#include <msgpack.h>

struct reader {
    size_t limit; /* of a frame's body */
    struct buffer pending;
    size_t used; /* how much of `pending` has been handed out */
    msgpack_unpacked unpacked;
    msgpack_zone *zone; /* if set, frames are unpacked in this one, which spares a malloc each */
    const char *error;  /* once set, no more frames come */
};

/* A frame is valid until the next call on its reader. */
struct frame {
    const msgpack_object *map;
    const char *bytes; /* as on the wire, with the length */
    size_t size;
};

void reader_feed(struct reader *reader, const void *bytes, size_t size);

/* Returns false when more bytes are needed, or when it has set `error`. */
bool reader_next(struct reader *reader, struct frame *frame);

bool reader_is_mid_frame(const struct reader *reader);
void reader_free(struct reader *reader);

/* A field that is missing or of another type reads as nil, zero, false or empty. */
const msgpack_object *get(const msgpack_object *map, const char *key);
uint64_t get_uint(const msgpack_object *map, const char *key);
double get_real(const msgpack_object *map, const char *key);
bool get_flag(const msgpack_object *map, const char *key);
msgpack_object_array get_array(const msgpack_object *map, const char *key);

/* The position of the field's text among `names`, or `otherwise`. */
size_t get_choice(const msgpack_object *map, const char *key, const char *const *names,
                  size_t count, size_t otherwise);

bool is_text(const msgpack_object *object, const char *text);
bool frame_is(const struct frame *frame, const char *type);

#endif
