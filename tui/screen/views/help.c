/* The list of keys. */
#include "tui/screen/views/views.h"

struct help_view {
    struct view view;
    struct cursor cursor;
};

enum { NAME_WIDTH = 11, HELP_WIDTH = 58 };

static const struct {
    const char *name, *help;
} entries[] = {
#define KEY(action, argument, name, help, ...) {name, help},
#include "tui/screen/keys.def"
#undef KEY
    {"Mouse", "select, open, scroll, or sort by a heading"},
};

static void draw(struct view *view, const struct scene *scene, struct controls *controls,
                 struct area area)
{
    struct cursor *cursor = &((struct help_view *)view)->cursor;
    (void)scene;
    size_t columns = area.width >= 2 * HELP_WIDTH ? 2 : 1,
           lines = (COUNT_OF(entries) + columns - 1) / columns;
    cursor_settle(cursor, lines - smaller(lines, (size_t)area.height) + 1, area.height, SIZE_MAX);
    controls->focus.cursor = cursor;
    controls->help = cursor->position + 1 < cursor->count
                         ? "Down shows more keys. Esc closes the help."
                         : "Esc closes the help. The manual is \"man jittop\".";
    for (size_t line = cursor->position; line < lines && area.height > 0; line++) {
        struct pen pen = area_pen(&area);
        for (size_t i = line; i < COUNT_OF(entries); i += lines) {
            int x = pen.x;
            pen_format(&pen, STYLE_STRONG, "%-*s", NAME_WIDTH, entries[i].name);
            pen_text(&pen, STYLE_PLAIN, entries[i].help);
            pen_skip_to(&pen, x + HELP_WIDTH, STYLE_PLAIN);
        }
    }
}

static const struct view_ops ops = {.draw = draw};

struct view *help_open(void)
{
    struct help_view *self = xcalloc(1, sizeof *self);
    self->view.ops = &ops;
    return &self->view;
}
