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

/* Converts whole characters until the `count` units or the room end, and drops what is no
 * character. Gives the end of the text, and leaves in `count` what was not converted. */
static char *convert(enum encoding encoding, const void *units, size_t *count, char *text,
                     size_t room)
{
    size_t unit = encodings[encoding].unit, left = *count * unit;
    char *rest = (char *)units;
    /* Nearly every name is ASCII, which needs no converter. */
    for (; left && room && !(*rest & 0x80) && (unit == 1 || !rest[1]); left -= unit, room--) {
        *text++ = *rest;
        rest += unit;
    }
    iconv_t none = (iconv_t)-1;
    iconv_t converter = left && room ? iconv_open("UTF-8//IGNORE", encodings[encoding].name) : none;
    if (converter != none) {
        iconv(converter, &rest, &left, &text, &room);
        iconv_close(converter);
    }
    *count = left / unit;
    return text;
}

size_t utf16_to_utf8(const uint16_t *units, size_t count, char *text, size_t size)
{
    char *end = convert(ENCODING_UTF16, units, &count, text, size - 1);
    *end = '\0';
    return (size_t)(end - text);
}

size_t target_text(struct target *target, uint64_t address, size_t length, enum encoding encoding,
                   char *text, size_t size)
{
    size_t count = smaller(length, size), unit = encodings[encoding].unit;
    bool is_cut = count < length;
    void *units = xcalloc(count, unit);
    char *end = text;
    *end = '\0';
    if (target_read(target, address, units, count * unit)) {
        end = convert(encoding, units, &count, text, size - sizeof ELLIPSIS);
        end = stpcpy(end, is_cut || count ? ELLIPSIS : "");
    }
    free(units);
    return (size_t)(end - text);
}

const char *target_stored_text(struct target *target, uint64_t address, size_t length,
                               enum encoding encoding)
{
    char text[TEXT_LIMIT];
    return target_text(target, address, length, encoding, text, sizeof text)
               ? store_text(target_store(target), text)
               : NULL;
}
