/* Reads a target's strings as UTF-8. */
#ifndef PROBE_TEXT_H
#define PROBE_TEXT_H

#include "agent/probe/kit/store.h"
#include "agent/probe/target/target.h"

enum encoding { ENCODING_UTF8, ENCODING_LATIN1, ENCODING_UTF16 };

/* Writes as much as fits of a string of `length` units, and a NUL. A string that was cut ends in an
 * ellipsis. Returns the length, or 0 and "" if the memory cannot be read. `size` is at least 8. */
size_t target_text(struct target *target, uint64_t address, size_t length, enum encoding encoding,
                   char *text, size_t size);

/* Gives the store's copy of such a text, of at most a label's length, or NULL. */
const char *target_stored_text(struct target *target, uint64_t address, size_t length,
                               enum encoding encoding);

/* Tells whether a unit is the first half of a pair, after which a text must not be divided. */
static inline bool utf16_is_lead(uint16_t unit)
{
    return unit >> 10 == 0xd800 >> 10;
}

/* Converts units that are at hand. It writes the whole characters that fit and a NUL, and returns
 * their length. `size` is at least 1. Half of a pair is dropped if it stands alone. */
size_t utf16_to_utf8(const uint16_t *units, size_t count, char *text, size_t size);

#endif
