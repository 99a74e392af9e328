#include "agent/adapters/node/objects/text.h"

/* These are the bits of a string's type, and the offsets of its fields, in every release. */
enum { SHAPE_MASK = 7, ONE_BYTE = 8, UNCACHED = 16, NOT_INTERNED = 32, FIRST_OTHER_TYPE = 128 };
enum shape { FLAT = 0, JOINED = 1, EXTERNAL = 2, SLICED = 3, FORWARDED = 5 };
enum { LENGTH_FIELD = 12, FIRST_FIELD = 16, SECOND_FIELD = 24 };

enum { MOST_PIECES = 256 };

static bool is_string_type(int32_t type)
{
    return type != NO_TYPE && type < FIRST_OTHER_TYPE;
}

bool v8_is_interned(const struct heap *heap, uint64_t string)
{
    return is_string_type(v8_type(heap, string)) && !(v8_type(heap, string) & NOT_INTERNED);
}

uint32_t v8_string_length(const struct heap *heap, uint64_t string)
{
    return is_string_type(v8_type(heap, string)) ? v8_u32(heap, string, LENGTH_FIELD) : 0;
}

static bool read_flat(const struct heap *heap, int32_t type, uint64_t characters, uint32_t start,
                      uint16_t *units, uint32_t count)
{
    if (!(type & ONE_BYTE))
        return heap->read(heap->data, characters + 2 * (uint64_t)start, units, 2 * (size_t)count);

    bool is_read = heap->read(heap->data, characters + start, units, count);
    js_widen(units, count);
    return is_read;
}

/* Reads from the one flat piece that holds `start`. Returns how many units that gave. */
static uint32_t read_piece(const struct heap *heap, uint64_t string, uint32_t start,
                           uint16_t *units, uint32_t count)
{
    for (int depth = 0; depth < MOST_PIECES; depth++) {
        int32_t type = v8_type(heap, string);
        uint32_t length = is_string_type(type) ? v8_u32(heap, string, LENGTH_FIELD) : 0;
        if (start >= length)
            return 0;
        count = count < length - start ? count : length - start;

        uint64_t characters = field_address(string, FIRST_FIELD);
        switch (type & SHAPE_MASK) {
        case EXTERNAL:
            characters = type & UNCACHED ? 0 : v8_word(heap, string, SECOND_FIELD);
            /* fall through */
        case FLAT:
            return characters && read_flat(heap, type, characters, start, units, count) ? count : 0;
        case JOINED: {
            uint32_t left = v8_string_length(heap, v8_word(heap, string, FIRST_FIELD));
            string = v8_word(heap, string, start < left ? FIRST_FIELD : SECOND_FIELD);
            start -= start < left ? 0 : left;
            break;
        }
        case SLICED:
            start += (uint32_t)smi_value(v8_word(heap, string, SECOND_FIELD));
            /* fall through */
        case FORWARDED:
            string = v8_word(heap, string, FIRST_FIELD);
            break;
        default:
            return 0;
        }
    }
    return 0;
}

bool v8_string_units(const struct heap *heap, uint64_t string, uint32_t start, uint16_t *units,
                     uint32_t count)
{
    uint32_t done = 0;
    for (int piece = 0; done < count && piece < MOST_PIECES; piece++) {
        uint32_t got = read_piece(heap, string, start + done, units + done, count - done);
        if (got == 0)
            break;
        done += got;
    }
    return done == count;
}

static bool read_units(const void *heap, uint64_t string, uint32_t start, uint16_t *units,
                       uint32_t count)
{
    return v8_string_units(heap, string, start, units, count);
}

struct js_text v8_text(const struct heap *heap, uint64_t string)
{
    return (struct js_text){read_units, heap, string, v8_string_length(heap, string)};
}

void v8_string_text(const struct heap *heap, uint64_t string, char *text, size_t size)
{
    js_write_text(v8_text(heap, string), text, size);
}
