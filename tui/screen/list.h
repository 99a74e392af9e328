/* A grid on the screen, with a selection. */
#ifndef TUI_LIST_H
#define TUI_LIST_H

#include "tui/screen/state.h"

struct list {
    struct grid *grid;
    struct cursor *cursor;
    bool is_focused;
    /* For a column that is a chart; the line is counted as the grid does. */
    void (*draw_chart)(const struct list *list, struct pen *pen, size_t line,
                       const struct column *column);
    enum style (*style_of)(const struct list *list, size_t line, const struct column *column);
    void *data;
};

/* Keeps the selection among `count` items and within `height` lines. `found` is where its item is
 * now, or SIZE_MAX. Returns the end of what is visible. */
size_t cursor_settle(struct cursor *cursor, size_t count, int height, size_t found);

static inline bool cursor_follows_item(const struct cursor *cursor)
{
    return cursor->is_anchored && !cursor->has_moved;
}

void cursor_move(struct cursor *cursor, long lines);

/* Draws the titles, the cursor's lines and the total of a fitted grid, taking them from the area.
 */
void list_draw(struct dashboard *dashboard, const struct list *list, struct area *area);

#endif
