/* Putting text and small charts on the screen. Nothing is ever drawn outside its pen or area. */
#ifndef TUI_PAINT_H
#define TUI_PAINT_H

#include "tui/base/program.h"

/* Colour says what a thing means, and each meaning shows without it too. */
enum style {
    STYLE_PLAIN,
    STYLE_FAINT,
    STYLE_STRONG,
    STYLE_TITLE,
    STYLE_CHART,
    STYLE_GOOD,
    STYLE_SLOW,
    STYLE_NOTICE, /* a state that changes how the numbers read */
    STYLE_ALARM,
    STYLE_CHOSEN,
    STYLE_BOX_GREEN, /* these are black on that colour */
    STYLE_BOX_CYAN,
    STYLE_BOX_YELLOW,
    STYLE_BOX_RED,
    STYLE_BOX_WHITE,
    STYLE_BOX_MAGENTA
};

struct area {
    int y, x, height, width;
};

/* Writes along one line, up to `end`. */
struct pen {
    int y, x, end;
    bool is_selected; /* all that it writes is in reverse */
};

void paint_prepare(void);

bool has_colours(void);
int screen_height(void);

/* Takes lines off the top of an area, as many as it has. */
struct area area_take(struct area *area, int lines);

/* Takes the top line. If there is none, the pen writes nothing. */
struct pen area_pen(struct area *area);

/* The first where the terminal has Unicode, else the second. */
const char *symbol(const char *unicode, const char *ascii);

int width_of(const char *text);

bool is_in_number(char character);

/* Text that does not fit is cut and marked; a number in it is never cut in two. */
void pen_text(struct pen *pen, enum style style, const char *text);
PRINTF_LIKE(3) void pen_format(struct pen *pen, enum style style, const char *format, ...);

/* All of the text or none of it. */
bool pen_whole(struct pen *pen, enum style style, const char *text);

void pen_skip_to(struct pen *pen, int x, enum style style);
void pen_bar(struct pen *pen, int width, double share);

/* The full height stands for `ceiling`, or the highest value if that is more. A NaN is left blank.
 */
void pen_sparkline(struct pen *pen, const double *values, size_t count, double ceiling);

/* One cell of a column chart, filled to this many eighths. */
void pen_block(struct pen *pen, int eighths);

/* Wraps the text onto at most `most_lines` lines, which it takes from the area. */
void area_paragraph(struct area *area, enum style style, const char *text, int most_lines);
int paragraph_height(const char *text, int width);

#endif
