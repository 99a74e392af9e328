/* The first screen: code and exits, then the top of as many other tables as there is room for. */
#include "tui/screen/views/views.h"

#include <limits.h>
#include <stdlib.h>

enum { MOST_PANES = 8, LEAST_HEIGHT = 5, COMFORTABLE_HEIGHT = 6 };

struct layout {
    struct pane *panes[MOST_PANES];
    int heights[MOST_PANES], wishes[MOST_PANES];
    size_t count;
    int spare;
};

struct overview {
    struct view view;
    pane_vector panes;
    struct layout layout; /* as last drawn */
    size_t focus;         /* a position in the layout */
};

/* A tall screen has a blank line between two tables. */
static bool is_tall(void)
{
    return screen_height() > 30;
}

static void consider(struct overview *self, const struct scene *scene, uint32_t index, int width)
{
    struct layout *layout = &self->layout;
    const struct table *table = scene->process->tables.items[index];
    bool is_main = index == TABLE_CODE || index == TABLE_EXITS;
    if (layout->count == MOST_PANES || (!is_main && layout->spare < 3))
        return;
    if (table_is_empty(scene->process, table) &&
        (!is_main || !process_note(scene->process, table->shape.name)))
        return;
    struct pane *pane = &self->panes.items[index];
    pane_build(pane, scene, index);
    int wish = pane_height(pane, width),
        height = is_main ? COMFORTABLE_HEIGHT + screen_height() / 10 : LEAST_HEIGHT;
    height = wish < height ? wish : height;
    if (!is_main && (height > layout->spare || pane->result.lines.count == 0))
        return;
    layout->panes[layout->count] = pane;
    layout->wishes[layout->count] = wish;
    layout->heights[layout->count++] = height;
    layout->spare -= height + is_tall();
}

/* Spare lines go round to those who want more, and missing ones come from those who have most. */
static void balance(struct layout *layout)
{
    for (int before = 0; layout->spare != before;) {
        before = layout->spare;
        for (size_t i = 0; i < layout->count; i++) {
            int change = layout->spare > 0 ? layout->heights[i] < layout->wishes[i]
                                           : -(layout->spare < 0 && layout->heights[i] > 2);
            layout->heights[i] += change;
            layout->spare -= change;
        }
    }
}

static void draw(struct view *view, const struct scene *scene, struct controls *controls,
                 struct area area)
{
    static const enum builtin first[] = {TABLE_CODE, TABLE_EXITS, TABLE_OPCODES, TABLE_TIMERS,
                                         TABLE_COUNTERS};
    struct overview *self = (struct overview *)view;
    struct layout *layout = &self->layout;
    EXTEND(self->panes, scene->process->tables.count);
    *layout = (struct layout){.spare = area.height + is_tall()};
    for (size_t i = 0; i < COUNT_OF(first); i++)
        consider(self, scene, first[i], area.width);
    for (uint32_t i = BUILTINS; i < scene->process->tables.count; i++)
        consider(self, scene, i, area.width);
    balance(layout);

    self->focus = smaller(self->focus, layout->count - (layout->count > 0));
    if (layout->count == 0)
        area_paragraph(&area, STYLE_PLAIN,
                       *scene->filter ? "No row matches the filter. Esc clears it."
                                      : "The VM has counted nothing yet.",
                       2);
    for (size_t i = 0; i < layout->count; i++) {
        struct area part = area_take(&area, layout->heights[i]);
        pane_draw(layout->panes[i], scene, controls, &part,
                  (struct pane_look){.is_focused = i == self->focus, .is_brief = true, .part = i});
        area_take(&area, is_tall());
    }
}

static struct pane *focused_pane(struct view *view)
{
    const struct overview *self = (struct overview *)view;
    return self->layout.panes[self->focus];
}

static struct request enter(struct view *view, const struct scene *scene)
{
    return (struct request){.open = table_drill(focused_pane(view), scene)};
}

/* Moving off one table goes on in the next. */
static void move_selection(struct view *view, long lines)
{
    struct overview *self = (struct overview *)view;
    const struct cursor *cursor = &focused_pane(view)->cursor;
    if (lines < 0 && cursor->position == 0 && self->focus > 0) {
        self->focus--;
        lines = INT_MAX;
    } else if (lines > 0 && cursor->position + 1 >= cursor->count &&
               self->focus + 1 < self->layout.count) {
        self->focus++;
        lines = -INT_MAX;
    }
    cursor_move(&focused_pane(view)->cursor, lines);
}

static void choose_part(struct view *view, size_t part)
{
    ((struct overview *)view)->focus = part;
}

static void regroup(struct view *view, const struct scene *scene)
{
    pane_regroup(focused_pane(view), scene);
}

static void forget(struct view *view)
{
    struct overview *self = (struct overview *)view;
    for (size_t i = 0; i < self->panes.count; i++)
        pane_forget(&self->panes.items[i]);
}

static void close_view(struct view *view)
{
    free(((struct overview *)view)->panes.items);
}

static const struct view_ops ops = {.needs_process = true,
                                    .draw = draw,
                                    .enter = enter,
                                    .move = move_selection,
                                    .choose_part = choose_part,
                                    .regroup = regroup,
                                    .forget = forget,
                                    .close = close_view};

struct view *overview_open(void)
{
    struct overview *self = xcalloc(1, sizeof *self);
    self->view.ops = &ops;
    return &self->view;
}
