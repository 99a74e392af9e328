/* Reads a target's strings as UTF-8. */
#ifndef PROBE_TEXT_H
#define PROBE_TEXT_H

#include "agent/probe/kit/store.h"
#include "agent/probe/target/target.h"
#include "base/utf8.h"

/* Writes as much as fits of a string of `length` units, and a NUL. A string that was cut ends in an
 * ellipsis. Returns the length, or 0 and "" if the memory cannot be read. `size` is at least 8. */
size_t target_text(struct target *target, uint64_t address, size_t length, enum encoding encoding,
                   char *text, size_t size);

/* Gives the store's copy of such a text, of at most a label's length, or NULL. */
const char *target_stored_text(struct target *target, uint64_t address, size_t length,
                               enum encoding encoding);

#endif
