#include "tui/base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

/* The length of the character at `bytes`, or 0 if there is none. */
static size_t decode(const char *bytes, size_t size, wchar_t *character)
{
    size_t length = mbrtowc(character, bytes, size, &(mbstate_t){0});
    return length <= size && length > 0 && *character <= 0x10ffff ? length : 0;
}

static bool is_plain(char byte)
{
    return byte >= ' ' && byte <= '~';
}

size_t text_repair(char repaired[TEXT_ROOM], const char *bytes, size_t size)
{
    char *out = repaired;
    wchar_t character;
    size = smaller(size, TEXT_LIMIT);
    for (size_t at = 0; at < size;) {
        if (is_plain(bytes[at])) {
            *out++ = bytes[at++];
            continue;
        }
        size_t length = decode(bytes + at, size - at, &character);
        if (length == 0)
            out += snprintf(out, sizeof "\\xff", "\\x%02x", (unsigned char)bytes[at++]);
        out = mempcpy(out, bytes + at, length);
        at += length;
    }
    *out = '\0';
    return (size_t)(out - repaired);
}

/* These have no width, but would break the line or show its digits in another order. */
static bool steers_layout(wchar_t character)
{
    return character == 0x061c || character == 0x200e || character == 0x200f ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

struct glyph text_next_glyph(const char **text, bool ascii)
{
    const char *at = (*text)++;
    struct glyph glyph = {{*at}, 1, 1};
    if (is_plain(*at))
        return glyph;

    wchar_t character;
    size_t length = decode(at, strnlen(at, 4), &character);
    if (length > 1)
        *text = at + length;
    if (length > 1 && !ascii && wcwidth(character) >= 0 && !steers_layout(character)) {
        memcpy(glyph.bytes, at, length);
        glyph.size = length;
        glyph.width = wcwidth(character);
        return glyph;
    }
    if (length > 1)
        glyph.width = snprintf(glyph.bytes, sizeof glyph.bytes,
                               character > 0xffff ? "\\U%08x" : "\\u%04x", (unsigned)character);
    else if (*at == '\n' || *at == '\t' || *at == '\r')
        glyph.width = snprintf(glyph.bytes, sizeof glyph.bytes, "\\%c", "tn..r"[*at - '\t']);
    else
        glyph.width = snprintf(glyph.bytes, sizeof glyph.bytes, "\\x%02x", (unsigned char)*at);
    glyph.size = (size_t)glyph.width;
    return glyph;
}

int text_width(const char *text, bool ascii)
{
    int width = 0;
    while (*text)
        width += is_plain(*text) ? (text++, 1) : text_next_glyph(&text, ascii).width;
    return width;
}

char *text_printable(const char *text, bool ascii)
{
    char *printable = must(malloc(4 * strlen(text) + 1)), *out = printable;
    while (*text) {
        struct glyph glyph = text_next_glyph(&text, ascii);
        out = mempcpy(out, glyph.bytes, glyph.size);
    }
    *out = '\0';
    return printable;
}

const char *text_before_parameters(const char *name)
{
    const char *end = strchr(name, '\0'), *open = strchr(name, '(');
    return open && open > name && open[-1] != ' ' && end[-1] == ')' && *name != '/' ? open : end;
}

static uint32_t search(const struct texts *texts, const char *text, uint32_t hash, uint32_t *rivals)
{
    for (uint32_t index; (index = map_get(&texts->by_hash, hash, *rivals)) != NONE; ++*rivals)
        if (strcmp(texts->by_id.items[index], text) == 0)
            return index + 1;
    return 0;
}

uint32_t texts_find(const struct texts *texts, const char *text)
{
    return search(texts, text, hash_bytes(text, strlen(text)), &(uint32_t){0});
}

uint32_t texts_intern(struct texts *texts, const char *text)
{
    size_t size = strlen(text);
    uint32_t hash = hash_bytes(text, size), rivals = 0, id = search(texts, text, hash, &rivals);
    if (id)
        return id;
    map_put(&texts->by_hash, hash, rivals, (uint32_t)texts->by_id.count);
    PUSH(texts->by_id) = memcpy(arena_allocate(&texts->arena, size + 1), text, size + 1);
    return (uint32_t)texts->by_id.count;
}

void texts_free(struct texts *texts)
{
    arena_free(&texts->arena);
    free(texts->by_id.items);
    map_free(&texts->by_hash);
}
