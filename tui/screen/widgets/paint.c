#include "tui/screen/widgets/paint.h"

#include "tui/base/print.h"
#include "tui/base/text.h"

#include <ctype.h>
#include <curses.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* The pair of a colour writes in it, and this much further on is the pair that writes on it. */
enum { ON = 8 };

/* These colours can be read on both a light and a dark background; yellow and blue cannot. */
static const struct {
    attr_t attributes;
    short colour;
} styles[] = {
    [STYLE_PLAIN] = {A_NORMAL, 0},
    [STYLE_FAINT] = {A_DIM, 0},
    [STYLE_STRONG] = {A_BOLD, 0},
    [STYLE_TITLE] = {A_BOLD | A_UNDERLINE, 0},
    [STYLE_CHART] = {A_NORMAL, COLOR_CYAN},
    [STYLE_GOOD] = {A_NORMAL, COLOR_GREEN},
    [STYLE_SLOW] = {A_NORMAL, COLOR_RED},
    [STYLE_NOTICE] = {A_BOLD, COLOR_MAGENTA},
    [STYLE_ALARM] = {A_BOLD, COLOR_RED},
    [STYLE_CHOSEN] = {A_BOLD | A_REVERSE, 0},
    [STYLE_BOX_GREEN] = {A_NORMAL, ON + COLOR_GREEN},
    [STYLE_BOX_CYAN] = {A_NORMAL, ON + COLOR_CYAN},
    [STYLE_BOX_YELLOW] = {A_NORMAL, ON + COLOR_YELLOW},
    [STYLE_BOX_RED] = {A_NORMAL, ON + COLOR_RED},
    [STYLE_BOX_WHITE] = {A_NORMAL, ON + COLOR_WHITE},
    [STYLE_BOX_MAGENTA] = {A_NORMAL, ON + COLOR_MAGENTA},
};

void paint_prepare(void)
{
    const char *refusal = getenv("NO_COLOR");
    if ((refusal && *refusal) || !has_colors() || start_color() == ERR ||
        use_default_colors() == ERR)
        return;
    for (short colour = 1; colour <= COLOR_WHITE; colour++) {
        init_pair(colour, colour, -1);
        init_pair((short)(ON + colour), COLOR_BLACK, colour);
    }
}

bool has_colours(void)
{
    return COLORS > 0;
}

int screen_height(void)
{
    return LINES;
}

struct area area_take(struct area *area, int lines)
{
    struct area taken = *area;
    taken.height = lines < 0 ? 0 : lines < area->height ? lines : area->height;
    area->y += taken.height;
    area->height -= taken.height;
    return taken;
}

struct pen area_pen(struct area *area)
{
    struct area line = area_take(area, 1);
    return (struct pen){.y = line.y, .x = line.x, .end = line.x + (line.height ? line.width : 0)};
}

const char *symbol(const char *unicode, const char *ascii)
{
    return output_is_ascii() ? ascii : unicode;
}

int width_of(const char *text)
{
    return text_width(text, output_is_ascii());
}

static void put(struct pen *pen, enum style style, const char *bytes, size_t size, int width)
{
    short colour = (short)(COLORS > 0 && !pen->is_selected ? styles[style].colour : 0);
    attr_t attributes = pen->is_selected ? A_REVERSE | (styles[style].attributes & A_BOLD)
                                         : styles[style].attributes;
    if (size > 0 && move(pen->y, pen->x) == OK) {
        attr_set(attributes, colour, NULL);
        addnstr(bytes, (int)size);
    }
    pen->x += width;
}

bool is_in_number(char character)
{
    return isdigit((unsigned char)character) || character == ',' || character == '.';
}

void pen_text(struct pen *pen, enum style style, const char *text)
{
    char bytes[2048];
    size_t size = 0, number_start = 0;
    int width = 0, room = pen->end - pen->x;
    bool is_cut = width_of(text) > room;
    if (room <= 0)
        return;
    for (const char *next = text; *text && size + sizeof(struct glyph) < sizeof bytes;
         text = next) {
        struct glyph glyph = text_next_glyph(&next, output_is_ascii());
        if (width + glyph.width > room - is_cut)
            break;
        if (size > 0 || glyph.width > 0) { /* an accent would join whatever stands before it */
            memcpy(bytes + size, glyph.bytes, glyph.size);
            size += glyph.size;
        }
        width += glyph.width;
        number_start = glyph.size == 1 && is_in_number(*glyph.bytes) ? number_start : size;
    }
    if (is_cut && is_in_number(*text)) {
        width -= (int)(size - number_start);
        size = number_start;
    }
    put(pen, style, bytes, size, width);
    if (is_cut) {
        put(pen, style, symbol("…", "~"), strlen(symbol("…", "~")), 1);
        pen_skip_to(pen, pen->end, style);
    }
}

void pen_format(struct pen *pen, enum style style, const char *format, ...)
{
    char text[2 * TEXT_ROOM];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pen_text(pen, style, text);
}

bool pen_whole(struct pen *pen, enum style style, const char *text)
{
    bool fits = width_of(text) <= pen->end - pen->x;
    if (fits)
        pen_text(pen, style, text);
    return fits;
}

void pen_skip_to(struct pen *pen, int x, enum style style)
{
    x = x < pen->end ? x : pen->end;
    bool shows = pen->is_selected || styles[style].colour > ON ||
                 (styles[style].attributes & (A_UNDERLINE | A_REVERSE));
    while (shows && pen->x < x)
        put(pen, style, " ", 1, 1);
    pen->x = x > pen->x ? x : pen->x;
}

/* A chart in reverse would show its blanks instead, so a selected line leaves it as it is. Charts
 * are most of what changes on a screen, so they skip curses' decoding of text. */
static void put_chart(struct pen *pen, wchar_t character)
{
    cchar_t cell;
    short colour = (short)(COLORS > 0 ? styles[STYLE_CHART].colour : 0);
    if (pen->x >= pen->end)
        return;
    if (character != L' ' &&
        setcchar(&cell, (wchar_t[]){character, 0}, A_NORMAL, colour, NULL) == OK)
        mvadd_wchnstr(pen->y, pen->x, &cell, 1);
    pen->x++;
}

static int clamp_eighths(int eighths)
{
    return eighths < 0 ? 0 : eighths < 8 ? eighths : 8;
}

void pen_bar(struct pen *pen, int width, double share)
{
    const wchar_t *parts = output_is_ascii() ? L"    #####" : L" ▏▎▍▌▋▊▉█";
    int eighths = share > 0 ? (int)((share < 1 ? share : 1) * width * 8 + 0.5) : 0;
    for (int i = 0; i < width; i++, eighths -= 8)
        put_chart(pen, parts[clamp_eighths(eighths)]);
}

void pen_block(struct pen *pen, int eighths)
{
    put_chart(pen, (output_is_ascii() ? L" _..--==#" : L" ▁▂▃▄▅▆▇█")[clamp_eighths(eighths)]);
}

void pen_sparkline(struct pen *pen, const double *values, size_t count, double ceiling)
{
    double lowest = 0, highest = ceiling;
    for (size_t i = 0; i < count; i++) {
        lowest = values[i] < lowest ? values[i] : lowest;
        highest = values[i] > highest ? values[i] : highest;
    }
    /* The tallest leaves a gap, so that the lines of a table do not run together. */
    for (size_t i = 0; i < count; i++) {
        double height = highest > lowest ? (values[i] - lowest) / (highest - lowest) : 0;
        pen_block(pen, height > 0 ? 1 + (int)(height * 6 + 0.25) : 0);
    }
}

void area_paragraph(struct area *area, enum style style, const char *text, int most_lines)
{
    for (size_t length; *text && area->height > 0; text += length + strspn(text + length, " ")) {
        struct pen pen = area_pen(area);
        length =
            --most_lines > 0 && area->height > 0 ? wrap_length(text, area->width) : strlen(text);
        pen_format(&pen, style, "%.*s", (int)length, text);
    }
}

int paragraph_height(const char *text, int width)
{
    int lines = 0;
    for (; *text; lines++) {
        text += wrap_length(text, width);
        text += strspn(text, " ");
    }
    return lines;
}
