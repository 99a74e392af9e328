/* Turns the UTF-16 of JavaScript's strings into UTF-8. */
#ifndef JITTOP_ADAPTERS_UTF16_H
#define JITTOP_ADAPTERS_UTF16_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Tells whether a unit is the first half of a pair, after which a text must not be divided. */
static inline bool utf16_is_lead(uint16_t unit)
{
    return unit >> 10 == 0xd800 >> 10;
}

/* Writes the whole characters that fit and a NUL, and returns their length. `size` is at least 1.
 * Half of a pair is dropped if it stands alone. */
size_t utf16_to_utf8(const uint16_t *units, size_t count, char *text, size_t size);

#endif
