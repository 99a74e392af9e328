#include "text.h"

static bool read_latin1(const void *engine, uint64_t characters, uint32_t start, uint16_t *units,
                        uint32_t count)
{
    const struct jsc_memory *memory = engine;
    bool is_read = memory->read(memory->data, characters + start, units, count);
    js_widen(units, is_read ? count : 0);
    return is_read;
}

static bool read_utf16(const void *engine, uint64_t characters, uint32_t start, uint16_t *units,
                       uint32_t count)
{
    const struct jsc_memory *memory = engine;
    return memory->read(memory->data, characters + start * sizeof *units, units,
                        count * sizeof *units);
}

struct js_text jsc_text(const struct jsc_memory *memory, uint64_t string)
{
    struct {
        uint32_t references, length;
        uint64_t characters;
        uint8_t flags;
    } header;
    if (!string || !memory->read(memory->data, string, &header, sizeof header) ||
        !header.references || header.length > INT32_MAX)
        return (struct js_text){0};
    return (struct js_text){header.flags & STRING_IS_LATIN1 ? read_latin1 : read_utf16, memory,
                            header.characters, header.length};
}

bool jsc_text_read(const struct jsc_memory *memory, uint64_t string, char *text, size_t size)
{
    return js_write_text(jsc_text(memory, string), text, size);
}
