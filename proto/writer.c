#include "proto/writer.h"

#include "proto/pages.h"
#include "proto/protocol.h"

#include <arpa/inet.h>
#include <msgpack.h>
#include <stdlib.h>
#include <string.h>

static bool grow(struct buffer *buffer, size_t more)
{
    /* Pages cost nothing until they are touched, and each growth of them is a system call. */
    size_t least = buffer->is_mapped ? 32 * 1024 : 256;
    size_t capacity = larger(larger(2 * buffer->capacity, least), buffer->size + more);
    char *data = NULL;
    if (!buffer->fixed && !buffer->failed)
        data = buffer->is_mapped ? pages_resize(buffer->data, buffer->capacity, capacity)
                                 : realloc(buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

static inline int append(void *context, const char *bytes, size_t size)
{
    struct buffer *buffer = context;
    if (size > buffer->capacity - buffer->size && !grow(buffer, size))
        return -1;
    if (size > 0)
        memcpy(buffer->data + buffer->size, bytes, size);
    buffer->size += size;
    return 0;
}

/* A packer that lives for one call lets the compiler inline `append` into msgpack-c's code. */
#define PACKER(buffer) (&(msgpack_packer){(buffer), append})

void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
    append(buffer, bytes, size);
}

void buffer_free(struct buffer *buffer)
{
    if (buffer->is_mapped)
        pages_free(buffer->data, buffer->capacity);
    else
        free(buffer->data);
    *buffer = (struct buffer){.is_mapped = buffer->is_mapped};
}

__attribute__((flatten)) void pack_uint(struct buffer *buffer, uint64_t value)
{
    msgpack_pack_uint64(PACKER(buffer), value);
}

__attribute__((flatten)) void pack_int(struct buffer *buffer, int64_t value)
{
    msgpack_pack_int64(PACKER(buffer), value);
}

void pack_bool(struct buffer *buffer, bool value)
{
    (value ? msgpack_pack_true : msgpack_pack_false)(PACKER(buffer));
}

void pack_array(struct buffer *buffer, size_t items)
{
    msgpack_pack_array(PACKER(buffer), items);
}

void pack_map(struct buffer *buffer, size_t pairs)
{
    msgpack_pack_map(PACKER(buffer), pairs);
}

void pack_text(struct buffer *buffer, const char *text)
{
    static const char ellipsis[] = "\xe2\x80\xa6";
    if (!text) {
        msgpack_pack_nil(PACKER(buffer));
        return;
    }
    size_t size = strnlen(text, TEXT_LIMIT + 1), mark = 0;
    if (size > TEXT_LIMIT) {
        mark = sizeof ellipsis - 1;
        size = TEXT_LIMIT - mark;
        for (int back = 0; back < 3 && (text[size] & 0xc0) == 0x80; back++)
            size--;
    }
    msgpack_pack_str(PACKER(buffer), size + mark);
    append(buffer, text, size);
    append(buffer, ellipsis, mark);
}

static void patch_length(struct buffer *buffer, size_t offset, size_t length)
{
    uint32_t big_endian = htonl((uint32_t)length);
    if (!buffer->failed)
        memcpy(buffer->data + offset, &big_endian, sizeof big_endian);
}

size_t pack_open_array(struct buffer *buffer)
{
    pack_array(buffer, UINT32_MAX);
    return buffer->size - sizeof(uint32_t);
}

void pack_close_array(struct buffer *buffer, size_t opened, size_t items)
{
    patch_length(buffer, opened, items);
}

void frame_begin(struct buffer *buffer, const char *type)
{
    buffer->frame = buffer->size;
    append(buffer, (const char[FRAME_HEADER]){0}, FRAME_HEADER);
    pack_map(buffer, 0);
    put_text(buffer, "type", type);
}

void frame_end(struct buffer *buffer)
{
    patch_length(buffer, buffer->frame, buffer->size - buffer->frame - FRAME_HEADER);
}

void put_key(struct buffer *buffer, const char *key)
{
    if (!buffer->failed)
        buffer->data[buffer->frame + FRAME_HEADER]++; /* a small map's first byte is its count */
    pack_text(buffer, key);
}

void put_uint(struct buffer *buffer, const char *key, uint64_t value)
{
    put_key(buffer, key);
    pack_uint(buffer, value);
}

void put_real(struct buffer *buffer, const char *key, double value)
{
    put_key(buffer, key);
    msgpack_pack_double(PACKER(buffer), value);
}

void put_text(struct buffer *buffer, const char *key, const char *text)
{
    if (text) {
        put_key(buffer, key);
        pack_text(buffer, text);
    }
}

void put_flag(struct buffer *buffer, const char *key, bool flag)
{
    if (flag) {
        put_key(buffer, key);
        pack_bool(buffer, true);
    }
}
