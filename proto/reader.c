#include "proto/reader.h"

#include "proto/protocol.h"

#include <string.h>

/* What follows each of MessagePack's first bytes from 0xc0 to 0xdf. */
static const struct layout {
    uint8_t fixed;   /* bytes that are always there */
    uint8_t width;   /* of a count */
    uint8_t objects; /* for each unit of the count; with none, it counts bytes */
} layouts[32] = {
    [0x04] = {0, 1, 0}, {0, 2, 0}, {0, 4, 0},                        /* bin */
    [0x07] = {1, 1, 0}, {1, 2, 0}, {1, 4, 0},                        /* ext */
    [0x0a] = {4, 0, 0}, {8, 0, 0},                                   /* float */
    [0x0c] = {1, 0, 0}, {2, 0, 0}, {4, 0, 0}, {8, 0, 0},             /* uint */
    [0x10] = {1, 0, 0}, {2, 0, 0}, {4, 0, 0}, {8, 0, 0},             /* int */
    [0x14] = {2, 0, 0}, {3, 0, 0}, {5, 0, 0}, {9, 0, 0}, {17, 0, 0}, /* fixext */
    [0x19] = {0, 1, 0}, {0, 2, 0}, {0, 4, 0},                        /* str */
    [0x1c] = {0, 2, 1}, {0, 4, 1},                                   /* array */
    [0x1e] = {0, 2, 2}, {0, 4, 2},                                   /* map */
};

static uint64_t big_endian(const unsigned char *bytes, size_t width)
{
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | bytes[i];
    return value;
}

/* msgpack-c reserves whatever an array's header claims, so five bytes can ask for gigabytes.
 * This walk shows first that the bytes hold exactly one object, with all that it claims. */
static bool holds_one_object(const unsigned char *bytes, size_t size)
{
    uint64_t at = 0, owed = 1;
    for (; owed > 0 && at < size; owed--) {
        unsigned first = bytes[at++];
        if (first < 0x80 || first >= 0xe0)
            continue;
        if (first < 0x90) {
            owed += 2 * (first & 0x0f);
        } else if (first < 0xa0) {
            owed += first & 0x0f;
        } else if (first < 0xc0) {
            at += first & 0x1f;
        } else {
            struct layout layout = layouts[first - 0xc0];
            if (layout.width > size - at)
                return false;
            uint64_t count = big_endian(bytes + at, layout.width);
            at += layout.width + layout.fixed + (layout.objects ? 0 : count);
            owed += layout.objects * count;
        }
    }
    return owed == 0 && at == size;
}

void reader_feed(struct reader *reader, const void *bytes, size_t size)
{
    struct buffer *pending = &reader->pending;
    if (reader->used > 0) {
        pending->size -= reader->used;
        memmove(pending->data, pending->data + reader->used, pending->size);
        reader->used = 0;
    }
    if (!reader->error)
        buffer_append(pending, bytes, size);
    if (pending->failed)
        reader->error = "there is no memory for a frame";
}

static bool refuse(struct reader *reader, const char *error)
{
    reader->error = error;
    return false;
}

static bool unpack(struct reader *reader, const char *body, size_t size)
{
    if (!reader->zone)
        return msgpack_unpack_next(&reader->unpacked, body, size, NULL) == MSGPACK_UNPACK_SUCCESS;
    msgpack_zone_clear(reader->zone);
    return msgpack_unpack(body, size, NULL, reader->zone, &reader->unpacked.data) ==
           MSGPACK_UNPACK_SUCCESS;
}

bool reader_next(struct reader *reader, struct frame *frame)
{
    size_t left = reader->pending.size - reader->used;
    if (reader->error || left < FRAME_HEADER)
        return false;
    const char *start = reader->pending.data + reader->used, *body = start + FRAME_HEADER;
    size_t size = big_endian((const unsigned char *)start, FRAME_HEADER);
    if (size > reader->limit)
        return refuse(reader, reader->limit == FRAME_LIMIT ? "a frame is over the limit of 1 MiB"
                                                           : "a frame is too large");
    if (size > left - FRAME_HEADER)
        return false;
    if (!holds_one_object((const unsigned char *)body, size) || !unpack(reader, body, size))
        return refuse(reader, "a frame is malformed: it is not one MessagePack value");
    *frame = (struct frame){&reader->unpacked.data, start, FRAME_HEADER + size};
    if (get(frame->map, "type")->type != MSGPACK_OBJECT_STR)
        return refuse(reader, "a frame is malformed: it is not a map with a type");
    reader->used += frame->size;
    return true;
}

bool reader_is_mid_frame(const struct reader *reader)
{
    return reader->pending.size > reader->used;
}

void reader_free(struct reader *reader)
{
    buffer_free(&reader->pending);
    msgpack_unpacked_destroy(&reader->unpacked);
    *reader = (struct reader){.limit = reader->limit};
}

bool is_text(const msgpack_object *object, const char *text)
{
    size_t size = strlen(text);
    return object->type == MSGPACK_OBJECT_STR && object->via.str.size == size &&
           memcmp(object->via.str.ptr, text, size) == 0;
}

bool frame_is(const struct frame *frame, const char *type)
{
    return is_text(get(frame->map, "type"), type);
}

const msgpack_object *get(const msgpack_object *map, const char *key)
{
    static const msgpack_object nil = {.type = MSGPACK_OBJECT_NIL};
    for (size_t i = 0; map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++)
        if (is_text(&map->via.map.ptr[i].key, key))
            return &map->via.map.ptr[i].val;
    return &nil;
}

uint64_t get_uint(const msgpack_object *map, const char *key)
{
    const msgpack_object *field = get(map, key);
    return field->type == MSGPACK_OBJECT_POSITIVE_INTEGER ? field->via.u64 : 0;
}

double get_real(const msgpack_object *map, const char *key)
{
    const msgpack_object *field = get(map, key);
    if (field->type == MSGPACK_OBJECT_FLOAT64 || field->type == MSGPACK_OBJECT_FLOAT32)
        return field->via.f64;
    if (field->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        return (double)field->via.i64;
    return (double)get_uint(map, key);
}

bool get_flag(const msgpack_object *map, const char *key)
{
    const msgpack_object *field = get(map, key);
    return field->type == MSGPACK_OBJECT_BOOLEAN && field->via.boolean;
}

msgpack_object_array get_array(const msgpack_object *map, const char *key)
{
    const msgpack_object *field = get(map, key);
    return field->type == MSGPACK_OBJECT_ARRAY ? field->via.array : (msgpack_object_array){0};
}

size_t get_choice(const msgpack_object *map, const char *key, const char *const *names,
                  size_t count, size_t otherwise)
{
    const msgpack_object *field = get(map, key);
    for (size_t i = 0; field->type == MSGPACK_OBJECT_STR && i < count; i++)
        if (is_text(field, names[i]))
            return i;
    return otherwise;
}
