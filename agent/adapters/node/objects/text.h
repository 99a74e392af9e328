/* Reads V8's strings, which may be flat, external, joined, sliced or forwarded. */
#ifndef NODE_TEXT_H
#define NODE_TEXT_H

#include "agent/adapters/common/javascript/text.h"
#include "agent/adapters/node/objects/heap.h"

/* Says whether V8 has only one string of this text, as it has for each that is in a script. */
bool v8_is_interned(const struct heap *heap, uint64_t string);

/* In UTF-16 units, or 0 for what is not a string. */
uint32_t v8_string_length(const struct heap *heap, uint64_t string);

/* Reads `count` units from `start`. Returns false unless it could read them all. */
bool v8_string_units(const struct heap *heap, uint64_t string, uint32_t start, uint16_t *units,
                     uint32_t count);

struct js_text v8_text(const struct heap *heap, uint64_t string);

/* Writes as much of the string as fits, in UTF-8. Gives "" if it is not a readable string. */
void v8_string_text(const struct heap *heap, uint64_t string, char *text, size_t size);

#endif
