#include "agent/adapters/node/source/utf8.h"

enum { FIRST_LEAD = 0xd800, FIRST_TRAIL = 0xdc00, AFTER_TRAILS = 0xe000 };

static bool has_room(struct utf8_writer *writer, size_t bytes)
{
    writer->is_full |= writer->length + bytes >= writer->size;
    return !writer->is_full;
}

void utf8_add_byte(struct utf8_writer *writer, uint8_t byte)
{
    if (has_room(writer, 1))
        writer->text[writer->length++] = (char)byte;
}

static void add_character(struct utf8_writer *writer, uint32_t character)
{
    static const uint8_t marks[] = {0x00, 0xc0, 0xe0, 0xf0};
    unsigned rest = (unsigned)(character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    if (!has_room(writer, 1 + rest))
        return;
    utf8_add_byte(writer, (uint8_t)(marks[rest] | character >> 6 * rest));
    while (rest-- > 0)
        utf8_add_byte(writer, (uint8_t)(0x80 | (character >> 6 * rest & 0x3f)));
}

void utf8_add_unit(struct utf8_writer *writer, uint16_t unit)
{
    uint32_t lead = writer->lead;
    writer->lead = 0;
    if (unit < FIRST_LEAD || unit >= AFTER_TRAILS)
        add_character(writer, unit);
    else if (unit < FIRST_TRAIL)
        writer->lead = unit;
    else if (lead)
        add_character(writer, 0x10000 + ((lead - FIRST_LEAD) << 10) + (unit & 0x3ffU));
}
