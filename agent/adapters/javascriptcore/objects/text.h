/* Reads a WTF::StringImpl, which is Latin-1 or UTF-16. */
#ifndef JITTOP_JAVASCRIPTCORE_TEXT_H
#define JITTOP_JAVASCRIPTCORE_TEXT_H

#include "agent/adapters/common/javascript/text.h"
#include "memory.h"

/* The text has no `read` unless there is a string at the address. */
struct js_text jsc_text(const struct jsc_memory *memory, uint64_t string);

/* Writes it in UTF-8. Gives "" and false unless there is a string. A long one is cut. */
bool jsc_text_read(const struct jsc_memory *memory, uint64_t string, char *text, size_t size);

#endif
