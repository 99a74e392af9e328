/* Reads a WTF::StringImpl, which is Latin-1 or UTF-16, as UTF-8. */
#ifndef JITTOP_JAVASCRIPTCORE_TEXT_H
#define JITTOP_JAVASCRIPTCORE_TEXT_H

#include "memory.h"

/* Gives "" and false unless there is a string at the address. A long one is cut. */
bool jsc_text_read(const struct jsc_memory *memory, uint64_t string, char *text, size_t size);

/* Passes the characters from `start` up to `end` to `take`, a piece at a time. Returns false if the
 * string is shorter or cannot be read. */
bool jsc_text_stream(const struct jsc_memory *memory, uint64_t string, uint32_t start, uint32_t end,
                     void (*take)(void *data, const uint8_t *bytes, size_t size), void *data);

#endif
