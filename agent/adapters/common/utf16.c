#include "utf16.h"

#include <iconv.h>

/* ASCII is copied, since iconv loads a module into the process and nearly no name needs that. */
size_t utf16_to_utf8(const uint16_t *units, size_t count, char *text, size_t size)
{
    char *next = text;
    size_t room = size - 1;
    for (; count > 0 && room > 0 && *units < 0x80; count--, room--)
        *next++ = (char)*units++;

    iconv_t none = (iconv_t)-1;
    iconv_t converter = count > 0 && room > 0 ? iconv_open("UTF-8//IGNORE", "UTF-16LE") : none;
    if (converter != none) {
        char *rest = (char *)units;
        size_t rest_size = count * sizeof *units;
        iconv(converter, &rest, &rest_size, &next, &room);
        iconv_close(converter);
    }
    *next = '\0';
    return (size_t)(next - text);
}
