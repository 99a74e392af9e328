#include "agent/adapters/common/javascript/text.h"

#include "base/utf8.h"

#include <string.h>
#include <sys/param.h>

enum { PIECE = 1024, MOST_BYTES_PER_UNIT = 3 };

/* It goes backwards by blocks of a fixed size, which the compiler makes a few instructions. */
void js_widen(uint16_t *units, size_t count)
{
    const uint8_t *bytes = (const uint8_t *)units;
    for (uint8_t block[16]; count >= sizeof block;) {
        count -= sizeof block;
        memcpy(block, bytes + count, sizeof block);
        for (size_t i = 0; i < sizeof block; i++)
            units[count + i] = block[i];
    }
    while (count-- > 0)
        units[count] = bytes[count];
}

bool js_stream_text(struct js_text text, uint32_t start, uint32_t end,
                    void (*take)(void *data, const uint8_t *bytes, size_t size), void *data)
{
    uint16_t units[PIECE];
    char bytes[PIECE * MOST_BYTES_PER_UNIT + 1];
    if (!text.read || start > end || end > text.length)
        return false;
    for (uint32_t count; start < end; start += count) {
        count = MIN(end - start, PIECE);
        if (!text.read(text.engine, text.string, start, units, count))
            return false;
        if (count == PIECE && utf16_is_lead(units[count - 1]))
            count--; /* A pair of surrogates stays in one piece. */
        take(data, (uint8_t *)bytes, utf16_to_utf8(units, count, bytes, sizeof bytes));
    }
    return true;
}

struct buffer {
    char *next;
    size_t room;
};

static void append(void *data, const uint8_t *bytes, size_t size)
{
    struct buffer *buffer = data;
    size_t kept = MIN(size, buffer->room);
    while (kept > 0 && kept < size && (bytes[kept] & 0xc0) == 0x80)
        kept--;
    buffer->next = mempcpy(buffer->next, bytes, kept);
    buffer->room = kept < size ? 0 : buffer->room - kept;
}

bool js_write_text(struct js_text text, char *bytes, size_t size)
{
    struct buffer buffer = {bytes, size - 1};
    bool is_read = js_stream_text(text, 0, (uint32_t)MIN(text.length, size), append, &buffer);
    *(is_read ? buffer.next : bytes) = '\0';
    return is_read;
}
