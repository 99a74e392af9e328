/* The end of what the command has written to its terminal. */
#include "tui/screen/views/views.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct output_view {
    struct view view;
    struct cursor cursor;
};

enum { TAIL = 256 * 1024, TAB_STOP = 8 };

/* Colours and cursor movements are dropped, and a carriage return begins the line again. */
static size_t simplify(const char *at, const char *end, char plain[TEXT_LIMIT])
{
    size_t size = 0;
    for (; at < end; at++) {
        if (*at == '\033' && at + 1 < end && at[1] == '[') {
            for (at += 2; at < end && (*at < '@' || *at > '~');)
                at++;
        } else if (*at == '\r') {
            size = at + strspn(at, "\r") < end ? 0 : size;
        } else if (size + TAB_STOP < TEXT_LIMIT) {
            plain[size++] = (char)(*at == '\t' ? ' ' : *at);
            while (*at == '\t' && size % TAB_STOP != 0)
                plain[size++] = ' ';
        }
    }
    return size;
}

static const char *line_end(const char *at, const char *end)
{
    const char *newline = memchr(at, '\n', (size_t)(end - at));
    return newline ? newline : end;
}

static void draw(struct view *view, const struct scene *scene, struct controls *controls,
                 struct area area)
{
    const struct child_output *child_output = scene->child_output;
    struct cursor *cursor = &((struct output_view *)view)->cursor;
    size_t wanted = smaller(child_output->size, TAIL), count = 0;
    char *tail = xcalloc(wanted + 2, 1);
    ssize_t size =
        wanted ? pread(child_output->kept, tail, wanted, (off_t)(child_output->size - wanted)) : 0;
    const char *end = tail + (size > 0 ? size : 0);
    for (const char *at = tail; at < end; at = line_end(at, end) + 1)
        count++;

    /* It follows new output for as long as it is scrolled to the end. */
    bool is_following = cursor->position + 1 >= cursor->count;
    size_t tops = count - smaller(count, (size_t)area.height) + 1, line = 0;
    cursor_settle(cursor, tops, area.height, is_following ? tops - 1 : SIZE_MAX);
    controls->focus.cursor = cursor;
    controls->help = count ? "All of the output is printed when the dashboard closes."
                           : "The command has written nothing to the terminal.";
    for (const char *at = tail; at < end && area.height > 0; at = line_end(at, end) + 1) {
        if (line++ < cursor->position)
            continue;
        char plain[TEXT_LIMIT], text[TEXT_ROOM];
        struct pen pen = area_pen(&area);
        text_repair(text, plain, simplify(at, line_end(at, end), plain));
        pen_text(&pen, STYLE_PLAIN, text);
    }
    free(tail);
}

static bool is_empty(const struct view *view, const struct scene *scene)
{
    (void)view;
    return scene->child_output->size == 0;
}

static const struct view_ops ops = {.draw = draw, .is_empty = is_empty};

struct view *output_open(void)
{
    struct output_view *self = xcalloc(1, sizeof *self);
    self->view.ops = &ops;
    return &self->view;
}
