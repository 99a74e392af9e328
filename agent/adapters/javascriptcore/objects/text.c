#include "text.h"

#include "agent/adapters/common/utf16.h"

#include <string.h>

enum { PIECE = 2048, MOST_BYTES_PER_UNIT = 3 };

struct string {
    uint64_t characters;
    uint32_t length;
    size_t unit_size;
};

static bool open_string(const struct jsc_memory *memory, uint64_t address, struct string *string)
{
    uint8_t header[STRING_SIZE];
    uint32_t references;
    if (!address || !memory->read(memory->data, address, header, sizeof header))
        return false;
    memcpy(&references, header + STRING_REFERENCES, sizeof references);
    memcpy(&string->length, header + STRING_LENGTH, sizeof string->length);
    memcpy(&string->characters, header + STRING_CHARACTERS, sizeof string->characters);
    string->unit_size = header[STRING_FLAGS] & STRING_IS_LATIN1 ? 1 : 2;
    return references && string->length <= INT32_MAX;
}

static bool stream(const struct jsc_memory *memory, const struct string *string, uint32_t start,
                   uint32_t end, void (*take)(void *, const uint8_t *, size_t), void *data)
{
    uint16_t units[PIECE];
    char bytes[PIECE * MOST_BYTES_PER_UNIT + 1];
    for (uint32_t count; start < end; start += count) {
        bool is_latin1 = string->unit_size == 1;
        count = end - start < PIECE ? end - start : PIECE;
        if (!memory->read(memory->data, string->characters + start * string->unit_size,
                          is_latin1 ? (void *)bytes : units, count * string->unit_size))
            return false;
        for (size_t i = 0; is_latin1 && i < count; i++)
            units[i] = (uint8_t)bytes[i];
        if (count == PIECE && utf16_is_lead(units[count - 1]))
            count--; /* A pair of surrogates stays in one piece. */
        take(data, (uint8_t *)bytes, utf16_to_utf8(units, count, bytes, sizeof bytes));
    }
    return true;
}

bool jsc_text_stream(const struct jsc_memory *memory, uint64_t string, uint32_t start, uint32_t end,
                     void (*take)(void *data, const uint8_t *bytes, size_t size), void *data)
{
    struct string opened;
    return open_string(memory, string, &opened) && start <= end && end <= opened.length &&
           stream(memory, &opened, start, end, take, data);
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
    struct string opened;
    struct buffer buffer = {text, size - 1};
    bool is_read = open_string(memory, string, &opened) &&
                   stream(memory, &opened, 0, opened.length < size ? opened.length : (uint32_t)size,
                          append, &buffer);
    *(is_read ? buffer.next : text) = '\0';
    return is_read;
}
