/* Text from a host. It is made valid UTF-8 on the way in and harmless on the way out.
 * All of this needs LC_CTYPE to be a UTF-8 locale. */
#ifndef TUI_TEXT_H
#define TUI_TEXT_H

#include "base/memory.h"
#include "proto/protocol.h"
#include "tui/base/pairs.h"

/* Room for any text of a host, even if every byte of it needs an escape. */
enum { TEXT_ROOM = 4 * TEXT_LIMIT + 1 };

/* Writes NUL and bytes that are not UTF-8 as \xNN. Reads at most TEXT_LIMIT bytes. */
size_t text_repair(char repaired[TEXT_ROOM], const char *bytes, size_t size);

/* One character as it may be sent to a terminal: itself, or an escape such as \n or \u202e. */
struct glyph {
    char bytes[12];
    size_t size;
    int width;
};

/* Takes the next character off `*text`, which must not be at its end. */
struct glyph text_next_glyph(const char **text, bool ascii);

int text_width(const char *text, bool ascii);

/* An allocated copy that is made of glyphs. */
char *text_printable(const char *text, bool ascii);

/* Where the parameters begin in a name such as "List.add(int, Object)", or else where it ends. */
const char *text_before_parameters(const char *name);

/* Keeps one copy of each text under a number, counting from 1 in order of first sight. */
struct texts {
    struct arena arena;
    VECTOR(const char *) by_id;
    struct map by_hash; /* the hash, and how many texts with that hash came before */
};

uint32_t texts_intern(struct texts *texts, const char *text);

/* Returns the number of a text, or 0 if it is not there. */
uint32_t texts_find(const struct texts *texts, const char *text);

/* Returns the text of a number, or NULL for 0, which stands for an absent label. */
static inline const char *texts_get(const struct texts *texts, uint32_t id)
{
    return id > 0 && id <= texts->by_id.count ? texts->by_id.items[id - 1] : NULL;
}

void texts_free(struct texts *texts);

#endif
