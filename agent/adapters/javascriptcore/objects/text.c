#include "text.h"

#include "base/utf8.h"

#include <string.h>

enum { PIECE = 2048, MOST_BYTES_PER_UNIT = 3 };

static bool read_latin1(const void *engine, uint64_t characters, uint32_t start, uint16_t *units,
                        uint32_t count)
{
    const struct jsc_memory *memory = engine;
    bool is_read = memory->read(memory->data, characters + start, units, count);
    js_widen(units, is_read ? count : 0);
    return is_read;
}

static bool read_utf16(const void *engine, uint64_t characters, uint32_t start, uint16_t *units,
                       uint32_t count)
{
    const struct jsc_memory *memory = engine;
    return memory->read(memory->data, characters + start * sizeof *units, units,
                        count * sizeof *units);
}

struct js_text jsc_text(const struct jsc_memory *memory, uint64_t string)
{
    struct {
        uint32_t references, length;
        uint64_t characters;
        uint8_t flags;
    } header;
    if (!string || !memory->read(memory->data, string, &header, sizeof header) ||
        !header.references || header.length > INT32_MAX)
        return (struct js_text){0};
    return (struct js_text){header.flags & STRING_IS_LATIN1 ? read_latin1 : read_utf16, memory,
                            header.characters, header.length};
}

bool jsc_text_stream(struct js_text text, uint32_t start, uint32_t end,
                     void (*take)(void *data, const uint8_t *bytes, size_t size), void *data)
{
    uint16_t units[PIECE];
    char bytes[PIECE * MOST_BYTES_PER_UNIT + 1];
    if (!text.read || start > end || end > text.length)
        return false;
    for (uint32_t count; start < end; start += count) {
        count = end - start < PIECE ? end - start : PIECE;
        if (!text.read(text.engine, text.string, start, units, count))
            return false;
        if (count == PIECE && utf16_is_lead(units[count - 1]))
            count--; /* A pair of surrogates stays in one piece. */
        take(data, (uint8_t *)bytes, utf16_to_utf8(units, count, bytes, sizeof bytes));
    }
    return true;
}

struct buffer {
    char *next;
    size_t room;
};

static void append(void *data, const uint8_t *bytes, size_t size)
{
    struct buffer *buffer = data;
    size = size < buffer->room ? size : buffer->room;
    buffer->next = mempcpy(buffer->next, bytes, size);
    buffer->room -= size;
}

bool jsc_text_read(const struct jsc_memory *memory, uint64_t string, char *text, size_t size)
{
    struct js_text opened = jsc_text(memory, string);
    struct buffer buffer = {text, size - 1};
    bool is_read = jsc_text_stream(opened, 0, opened.length < size ? opened.length : (uint32_t)size,
                                   append, &buffer);
    *(is_read ? buffer.next : text) = '\0';
    return is_read;
}
