/* A grid on the screen, with a selection. */
#ifndef TUI_LIST_H
#define TUI_LIST_H

#include "tui/screen/widgets/controls.h"

struct list {
    struct grid *grid;
    struct handle handle;
    bool is_focused;
    bool hides_selection; /* although it has the focus */
    /* Both callbacks count lines as the grid does. The first draws a column that is a chart. */
    void (*draw_chart)(const struct list *list, struct pen *pen, size_t line,
                       const struct column *column);
    enum style (*style_of)(const struct list *list, size_t line, const struct column *column);
    const void *data;
};

/* Draws a fitted grid's titles, the cursor's lines and the total, and takes them from the area. */
void list_draw(const struct list *list, struct controls *controls, struct area *area);

#endif
