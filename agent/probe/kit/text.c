#include "agent/probe/kit/text.h"

#include "proto/protocol.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#define ELLIPSIS "…"

static const struct {
    const char *name;
    size_t unit;
} encodings[] = {[ENCODING_UTF8] = {"UTF-8", 1},
                 [ENCODING_LATIN1] = {"ISO-8859-1", 1},
                 [ENCODING_UTF16] = {"UTF-16LE", 2}};

/* Converts whole characters until the input or the room ends. It drops what is no character. */
static void convert(enum encoding encoding, char **bytes, size_t *left, char **next, size_t *room)
{
    iconv_t converter = iconv_open("UTF-8//IGNORE", encodings[encoding].name);
    if (converter == (iconv_t)-1)
        return;
    iconv(converter, bytes, left, next, room);
    iconv_close(converter);
}

size_t target_text(struct target *target, uint64_t address, size_t length, enum encoding encoding,
                   char *text, size_t size)
{
    size_t units = smaller(length, size), left = units * encodings[encoding].unit;
    size_t room = size - sizeof ELLIPSIS;
    char *copy = xcalloc(left, 1), *rest = copy, *next = text;
    bool is_read = target_read(target, address, copy, left);
    /* Nearly every name is ASCII, which needs no converter. */
    for (; is_read && encodings[encoding].unit == 1 && left && room && !(*rest & 0x80);
         left--, room--)
        *next++ = *rest++;
    if (is_read && left)
        convert(encoding, &rest, &left, &next, &room);
    free(copy);
    return (size_t)(stpcpy(next, is_read && (left || units < length) ? ELLIPSIS : "") - text);
}

const char *target_stored_text(struct target *target, uint64_t address, size_t length,
                               enum encoding encoding)
{
    char text[TEXT_LIMIT];
    return target_text(target, address, length, encoding, text, sizeof text)
               ? store_text(target_store(target), text)
               : NULL;
}
