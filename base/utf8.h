/* Turns a VM's strings into UTF-8. */
#ifndef BASE_UTF8_H
#define BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum encoding { ENCODING_UTF8, ENCODING_LATIN1, ENCODING_UTF16 };

static inline size_t unit_size(enum encoding encoding)
{
    return encoding == ENCODING_UTF16 ? 2 : 1;
}

/* Writes the whole characters that fit and a NUL, and returns their length. It drops what is no
 * character, and leaves in `count` the units that did not fit. `size` is at least 1. */
size_t utf8_from(enum encoding encoding, const void *units, size_t *count, char *text, size_t size);

static inline size_t utf16_to_utf8(const uint16_t *units, size_t count, char *text, size_t size)
{
    return utf8_from(ENCODING_UTF16, units, &count, text, size);
}

/* Tells whether a unit is the first half of a pair, after which a text must not be divided. */
static inline bool utf16_is_lead(uint16_t unit)
{
    return unit >> 10 == 0xd800 >> 10;
}

#endif
