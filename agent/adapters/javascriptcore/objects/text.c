#include "text.h"

#include <string.h>

enum { PIECE = 2048, MOST_BYTES_PER_UNIT = 3, REPLACEMENT_CHARACTER = 0xfffd };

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

static size_t encode(uint32_t character, uint8_t *bytes)
{
    static const uint8_t leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    size_t last = (size_t)(character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    for (size_t i = last; i > 0; i--, character >>= 6)
        bytes[i] = (uint8_t)(0x80 | (character & 0x3f));
    bytes[0] = (uint8_t)(leads[last] | character);
    return last + 1;
}

static bool is_lead(uint32_t unit)
{
    return (unit & 0xfc00) == 0xd800;
}

static bool is_trail(uint32_t unit)
{
    return (unit & 0xfc00) == 0xdc00;
}

static size_t encode_utf16(const uint16_t *units, size_t count, uint8_t *bytes)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t character = units[i];
        if (is_lead(character) && i + 1 < count && is_trail(units[i + 1]))
            character = 0x10000 + ((character & 0x3ff) << 10 | (units[++i] & 0x3ffU));
        else if (is_lead(character) || is_trail(character))
            character = REPLACEMENT_CHARACTER;
        size += encode(character, bytes + size);
    }
    return size;
}

static size_t encode_latin1(const uint8_t *units, size_t count, uint8_t *bytes)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        if (units[i] < 0x80)
            bytes[size++] = units[i];
        else
            size += encode(units[i], bytes + size);
    }
    return size;
}

static bool stream(const struct jsc_memory *memory, const struct string *string, uint32_t start,
                   uint32_t end, void (*take)(void *, const uint8_t *, size_t), void *data)
{
    uint16_t units[PIECE];
    uint8_t bytes[PIECE * MOST_BYTES_PER_UNIT];
    for (uint32_t count; start < end; start += count) {
        count = end - start < PIECE ? end - start : PIECE;
        if (!memory->read(memory->data, string->characters + start * string->unit_size, units,
                          count * string->unit_size))
            return false;
        bool is_utf16 = string->unit_size == 2;
        if (is_utf16 && count == PIECE && is_lead(units[count - 1]))
            count--; /* A pair of surrogates stays in one piece. */
        take(data, bytes,
             is_utf16 ? encode_utf16(units, count, bytes)
                      : encode_latin1((const uint8_t *)units, count, bytes));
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
