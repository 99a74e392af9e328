#include "agent/probe/kit/text.h"

#include "proto/protocol.h"

#include <stdlib.h>
#include <string.h>

#define ELLIPSIS "…"

size_t target_text(struct target *target, uint64_t address, size_t length, enum encoding encoding,
                   char *text, size_t size)
{
    size_t count = smaller(length, size), unit = unit_size(encoding);
    bool is_cut = count < length;
    void *units = xcalloc(count, unit);
    char *end = text;
    *end = '\0';
    if (target_read(target, address, units, count * unit)) {
        end += utf8_from(encoding, units, &count, text, size - strlen(ELLIPSIS));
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
