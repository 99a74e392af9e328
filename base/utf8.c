#include "base/utf8.h"

#include <iconv.h>

/* ASCII is copied, since iconv loads a module into the process and nearly no name needs that. */
size_t utf8_from(enum encoding encoding, const void *units, size_t *count, char *text, size_t size)
{
    static const char *const names[] = {
        [ENCODING_UTF8] = "UTF-8", [ENCODING_LATIN1] = "ISO-8859-1", [ENCODING_UTF16] = "UTF-16LE"};
    size_t unit = unit_size(encoding), left = *count * unit, room = size - 1;
    char *rest = (char *)units, *next = text;
    for (; left && room && !(*rest & 0x80) && (unit == 1 || !rest[1]); left -= unit, room--) {
        *next++ = *rest;
        rest += unit;
    }
    iconv_t none = (iconv_t)-1;
    iconv_t converter = left && room ? iconv_open("UTF-8//IGNORE", names[encoding]) : none;
    if (converter != none) {
        iconv(converter, &rest, &left, &next, &room);
        iconv_close(converter);
    }
    *count = left / unit;
    *next = '\0';
    return (size_t)(next - text);
}
