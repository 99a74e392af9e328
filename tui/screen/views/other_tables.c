/* The tables that have no tab of their own, one at a time. */
#include "tui/screen/views/views.h"
#include "tui/screen/widgets/pane_draw.h"

#include <stdlib.h>

struct other_tables {
    struct view view;
    uint32_t shown;
    pane_vector panes;
};

static bool is_other(const struct process *process, size_t index)
{
    const struct table *table = process->tables.items[index];
    bool has_tab = table_has(table, TRAIT_ESSENTIAL | TRAIT_HEADLINE);
    return !has_tab && !table_has(table, TRAIT_RAW) && !table_is_empty(process, table);
}

/* The host's own tables come first, since the built-in ones are the same for every VM. */
static uint32_t next_other(const struct process *process, uint32_t from, int direction)
{
    size_t count = process->tables.count, index = smaller(from, count - 1);
    for (size_t tries = 0; tries < count; tries++) {
        index = (index + (direction < 0 ? count - 1 : 1)) % count;
        if (is_other(process, index))
            return (uint32_t)index;
    }
    return TABLE_PROCESS;
}

static int name_width(const struct process *process, uint32_t index)
{
    return width_of(process->tables.items[index]->description->title) + 2;
}

/* Only whole names are shown. They begin as far back as leaves room for the chosen one, and an
 * arrow at either end says that there are more. */
static void draw_names(uint32_t shown, const struct process *process, struct controls *controls,
                       struct pen pen)
{
    enum { ARROWS = 6 };
    uint32_t first = next_other(process, BUILTINS - 1, 1), index = shown;
    for (int room = pen.end - pen.x - ARROWS - name_width(process, shown);
         index != first && (room -= name_width(process, next_other(process, index, -1))) >= 0;)
        index = next_other(process, index, -1);
    if (index != first)
        pen_text(&pen, STYLE_FAINT, symbol("← ", "<- "));
    do {
        int x = pen.x;
        if (index != shown && name_width(process, index) > pen.end - x - ARROWS / 2)
            break;
        pen_format(&pen, index == shown ? STYLE_CHOSEN : STYLE_PLAIN, " %s ",
                   process->tables.items[index]->description->title);
        controls_add(controls, &pen, x,
                     (struct click_target){.kind = CLICK_PART, .list.part = index});
    } while ((index = next_other(process, index, 1)) != first);
    if (index != first)
        pen_text(&pen, STYLE_FAINT, symbol(" →", " ->"));
}

static void draw(struct view *view, const struct scene *scene, struct controls *controls,
                 struct area area)
{
    struct other_tables *self = (struct other_tables *)view;
    const struct process *process = scene->process;
    if (self->shown >= process->tables.count || !is_other(process, self->shown))
        self->shown = next_other(process, BUILTINS - 1, 1);
    if (is_other(process, self->shown))
        draw_names(self->shown, process, controls, area_pen(&area));
    EXTEND(self->panes, process->tables.count);
    struct pane *pane = &self->panes.items[self->shown];
    pane_build(pane, scene, self->shown);
    pane_draw(pane, scene, controls, &area,
              (struct pane_look){.is_focused = true, .part = self->shown});
}

static struct request enter(struct view *view, const struct scene *scene)
{
    const struct other_tables *self = (struct other_tables *)view;
    return (struct request){.open = table_drill(&self->panes.items[self->shown], scene)};
}

static bool is_empty(const struct view *view, const struct scene *scene)
{
    (void)view;
    return !is_other(scene->process, next_other(scene->process, 0, 1));
}

static struct selection selection(const struct view *view, const struct scene *scene)
{
    const struct other_tables *self = (const struct other_tables *)view;
    (void)scene;
    return pane_subject(&self->panes.items[self->shown]);
}

static void regroup(struct view *view, const struct scene *scene)
{
    struct other_tables *self = (struct other_tables *)view;
    pane_regroup(&self->panes.items[self->shown], scene);
}

static void forget(struct view *view)
{
    struct other_tables *self = (struct other_tables *)view;
    for (size_t i = 0; i < self->panes.count; i++)
        pane_forget(&self->panes.items[i]);
}

static void choose_part(struct view *view, size_t part)
{
    struct other_tables *self = (struct other_tables *)view;
    if (part != self->shown)
        forget(view);
    self->shown = (uint32_t)part;
}

static void step(struct view *view, const struct scene *scene, int direction)
{
    if (scene->process)
        choose_part(view,
                    next_other(scene->process, ((struct other_tables *)view)->shown, direction));
}

static void close_view(struct view *view)
{
    free(((struct other_tables *)view)->panes.items);
}

static const struct view_ops ops = {.needs_process = true,
                                    .steps_through = "tables",
                                    .draw = draw,
                                    .is_empty = is_empty,
                                    .enter = enter,
                                    .selection = selection,
                                    .choose_part = choose_part,
                                    .step = step,
                                    .regroup = regroup,
                                    .forget = forget,
                                    .close = close_view};

struct view *other_tables_open(void)
{
    struct other_tables *self = xcalloc(1, sizeof *self);
    self->view.ops = &ops;
    return &self->view;
}
