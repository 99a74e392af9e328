#include "tui/screen/widgets/ellipsis.h"

#include "tui/screen/widgets/paint.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Where the longest start of a text that is no wider than this ends. A number is never divided. */
static const char *end_of_start(const char *text, int width)
{
    const char *end = text;
    for (const char *at = text;
         *at && (width -= text_next_glyph(&at, output_is_ascii()).width) >= 0;)
        if (!is_in_number(at[-1]) || !is_in_number(*at))
            end = at;
    return end;
}

static char *keep_start(const char *text, int width)
{
    if (width_of(text) <= width)
        return xstrdup(text);
    return xasprintf("%.*s%s", (int)(end_of_start(text, width - 1) - text), text, symbol("…", "~"));
}

static char *keep_end(const char *text, int width)
{
    const char *at = text;
    for (int excess = width_of(text) - width + 1;
         *at && (excess > 0 || (is_in_number(at[-1]) && is_in_number(*at)));)
        excess -= text_next_glyph(&at, output_is_ascii()).width;
    return xasprintf("%s%s", symbol("…", "~"), at);
}

/* A function's class and method say more than its parameters do. */
static char *keep_name(const char *text, int width)
{
    const char *end = text_before_parameters(text);
    char *name = xasprintf("%.*s", (int)(end - text), text);
    if (width_of(name) > width)
        replace_text(&name, keep_end(name, width));
    else if (width_of(name) + 3 <= width)
        replace_text(&name, xasprintf("%s(%s)", name, symbol("…", "~")));
    return name;
}

/* Keeps a little of the start, and then the text from the word in which `offset` lies. */
static char *keep_middle(const char *text, size_t offset, int width)
{
    const char *head = end_of_start(text, width / 3), *from = text + offset;
    while (from > head && ((*from & 0xc0) == 0x80 ||
                           (isalnum((unsigned char)from[-1]) && text + offset - from < width / 3)))
        from--;
    if (from <= head)
        return keep_start(text, width);
    int room = width - width / 3;
    char *rest =
        width_of(from) < room ? keep_end(text, room) : xasprintf("%s%s", symbol("…", "~"), from);
    char *joined = xasprintf("%.*s%s", (int)(head - text), text, rest);
    free(rest);
    replace_text(&joined, keep_start(joined, width));
    return joined;
}

static size_t common_length(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

/* Where a text departs from the nearest of those that were cut to look like it, or SIZE_MAX. */
static size_t find_difference(char **whole, char **cut, size_t index)
{
    size_t offset = SIZE_MAX;
    for (size_t other = 0; whole[other]; other++) {
        if (strcmp(cut[other], cut[index]) != 0 || strcmp(whole[other], whole[index]) == 0)
            continue;
        size_t common = common_length(whole[other], whole[index]);
        offset = offset == SIZE_MAX ? common : larger(offset, common);
    }
    return offset;
}

char **ellipsis_fit(const struct grid *grid, const struct column *column, size_t first, size_t end)
{
    char room[CELL_ROOM];
    size_t count = end - first;
    char **whole = xcalloc(count + 1, sizeof *whole), **cut = xcalloc(count + 1, sizeof *cut),
         **texts = xcalloc(count + 1, sizeof *texts);
    for (size_t i = 0; i < count; i++) {
        whole[i] = xstrdup(grid->text(grid, first + i, column->field, room));
        bool cuts_start = column->keeps_end && width_of(whole[i]) > column->width;
        cut[i] = (cuts_start ? keep_name : keep_start)(whole[i], column->width);
    }
    for (size_t i = 0; i < count; i++) {
        size_t offset = strcmp(whole[i], cut[i]) == 0 ? SIZE_MAX : find_difference(whole, cut, i);
        texts[i] =
            offset == SIZE_MAX ? xstrdup(cut[i]) : keep_middle(whole[i], offset, column->width);
    }
    ellipsis_free(whole);
    ellipsis_free(cut);
    return texts;
}

void ellipsis_free(char **texts)
{
    for (char **text = texts; text && *text; text++)
        free(*text);
    free(texts);
}
