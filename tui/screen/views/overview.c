/* The first screen: what to do about the top finding, a server's workers, the hot spots, and then
 * the top of the main tables and of as many others as there is room for. */
#include "tui/screen/views/views.h"
#include "tui/screen/widgets/advice.h"
#include "tui/screen/widgets/spot_list.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

enum { MOST_PANES = 8, LEAST_HEIGHT = 5, COMFORTABLE_HEIGHT = 6 };

/* The lines that are kept for the tables, whatever stands above them. */
enum { TABLES_HEIGHT = 10 };

struct layout {
    struct pane *panes[MOST_PANES]; /* NULL stands for the hot spots */
    int heights[MOST_PANES], wishes[MOST_PANES];
    size_t count;
    int spare;
};

struct overview {
    struct view view;
    pane_vector panes;
    struct spot_list spots;
    struct quote quote;
    struct layout layout;  /* as last drawn */
    size_t focus;          /* a position in the layout */
    bool has_workers;      /* a line for them stands above the tables */
    bool has_left_workers; /* the user has moved the selection off that line */
};

static bool is_on_workers(const struct overview *self)
{
    return self->has_workers && !self->has_left_workers;
}

/* A tall screen has a blank line between two tables. */
static bool is_tall(void)
{
    return screen_height() > 30;
}

static bool is_worth_showing(const struct scene *scene, const struct table *table)
{
    if (table_has(table, TRAIT_ALWAYS_FRESH | TRAIT_SHOWN_BESIDE))
        return false;
    bool explains_itself = table_has(table, TRAIT_HEADLINE) &&
                           process_note(scene->process, table->shape.name) &&
                           (scene_has_new_note(scene) || table_has(table, TRAIT_SAMPLED));
    return explains_itself || !table_is_empty(scene->process, table);
}

static void add_to_layout(struct layout *layout, struct pane *pane, int wish, int height)
{
    layout->panes[layout->count] = pane;
    layout->wishes[layout->count] = wish;
    layout->heights[layout->count++] = height;
    layout->spare -= height + is_tall();
}

static int usual_height(bool is_main, int wish)
{
    int height = is_main ? COMFORTABLE_HEIGHT + screen_height() / 10 : LEAST_HEIGHT;
    return wish < height ? wish : height;
}

/* The hot spots say more than the sampled tables do, and take their place. */
static void consider(struct overview *self, const struct scene *scene, const struct table *table,
                     int width)
{
    struct layout *layout = &self->layout;
    bool is_main = table_has(table, TRAIT_HEADLINE);
    if (layout->count == MOST_PANES || (!is_main && layout->spare < 3) ||
        !is_worth_showing(scene, table) ||
        (self->spots.count > 0 && table_has(table, TRAIT_SAMPLED)))
        return;
    struct pane *pane = &self->panes.items[table->index];
    pane_build(pane, scene, table->index);
    int wish = pane_height(pane, scene, width), height = usual_height(is_main, wish);
    if (is_main || (height <= layout->spare && pane->result.lines.count > 0))
        add_to_layout(layout, pane, wish, height);
}

/* Spare lines go round to the tables that want more. A missing line comes from the tallest table,
 * and among equals from the last. */
static void balance(struct layout *layout)
{
    for (int before = 0; layout->spare > 0 && layout->spare != before;) {
        before = layout->spare;
        for (size_t i = 0; i < layout->count && layout->spare > 0; i++) {
            bool grows = layout->heights[i] < layout->wishes[i];
            layout->heights[i] += grows;
            layout->spare -= grows;
        }
    }
    for (; layout->spare < 0 && layout->count > 0; layout->spare++) {
        int *tallest = layout->heights;
        for (int *height = layout->heights; height < layout->heights + layout->count; height++)
            tallest = *height >= *tallest ? height : tallest;
        *tallest -= *tallest > 2;
    }
}

static void lay_out(struct overview *self, const struct scene *scene, struct area area)
{
    const struct table **tables = process_tables_in_order(scene->process);
    EXTEND(self->panes, scene->process->tables.count);
    self->layout = (struct layout){.spare = area.height + is_tall()};
    spot_list_build(&self->spots, scene);
    int wish = 1 + (int)self->spots.count;
    if (self->spots.count > 0)
        add_to_layout(&self->layout, NULL, wish, usual_height(true, wish));
    for (const struct table **table = tables; *table; table++)
        consider(self, scene, *table, area.width);
    balance(&self->layout);
    self->focus = smaller(self->focus, self->layout.count - (self->layout.count > 0));
    free(tables);
}

static void draw_workers(const struct overview *self, const struct family_sum *family,
                         struct controls *controls, struct pen pen)
{
    size_t odd = 0, first = 0;
    for (size_t i = family->members.count; i-- > 0;)
        if (family->oddities[i] && ++odd)
            first = i;
    int x = pen.x;
    pen.is_selected = is_on_workers(self);
    pen_format(&pen, STYLE_STRONG, "Sum of %s", family_sum_size(family).text);
    if (odd > 1)
        pen_format(&pen, STYLE_ALARM, "; %zu differ, such as %" PRIu64 ": %s", odd,
                   family->members.items[first]->pid, family->oddities[first]);
    else if (odd == 1)
        pen_format(&pen, STYLE_ALARM, "; %" PRIu64 " differs: %s",
                   family->members.items[first]->pid, family->oddities[first]);
    pen_skip_to(&pen, pen.end, STYLE_PLAIN);
    controls_add_key(controls, &pen, x, '8');
}

/* A table shows its own note, but the hot spots show none of the table that they stand for. */
static void draw_new_notes(const struct process *process, struct area *area)
{
    enum { MOST_LINES = 3 };
    if (process->remarks.distortion)
        area_paragraph(area, STYLE_NOTICE, process->remarks.distortion, MOST_LINES);
    for (size_t i = 0; i < process->remarks.notes.count; i++)
        if (!process->remarks.notes.items[i].table && process->remarks.notes.items[i].text)
            area_paragraph(area, STYLE_FAINT, process->remarks.notes.items[i].text, MOST_LINES);
    const char *on_samples = process_note(process, builtin_shapes[TABLE_CPU].name);
    if (on_samples && has_frames(process))
        area_paragraph(area, STYLE_FAINT, on_samples, MOST_LINES);
}

/* Draws what stands above the tables, and takes its lines from the area. */
static void draw_preface(struct overview *self, const struct scene *scene,
                         struct controls *controls, struct area *area)
{
    const struct finding *finding = scene_finding(scene);
    const struct hot_spot *spot = scene_hot_spot(scene);
    self->has_workers = scene_shows_sum(scene) && area->height > 3;
    struct area rest = *area,
                room = area_take(&rest, area->height - TABLES_HEIGHT - self->has_workers);
    struct area advice = room;
    advice.height = (int)smaller((size_t)room.height, is_tall() ? 10 : 6);
    if (finding)
        advice_draw(&self->quote, scene, finding, &advice);
    else if (spot)
        quote_draw(&self->quote, scene, stack_place(scene->process, spot->stack), &advice);
    area_take(&room, advice.y - room.y);
    if (scene_has_new_note(scene))
        draw_new_notes(scene->process, &room);
    area_take(area, room.y - area->y + (is_tall() && room.y > area->y));
    if (self->has_workers)
        draw_workers(self, &scene->family, controls, area_pen(area));
}

static void draw(struct view *view, const struct scene *scene, struct controls *controls,
                 struct area area)
{
    struct overview *self = (struct overview *)view;
    const struct layout *layout = &self->layout;
    draw_preface(self, scene, controls, &area);
    lay_out(self, scene, area);
    if (layout->count == 0)
        area_paragraph(&area, STYLE_PLAIN,
                       *scene->settings.filter ? "No row matches the filter. Esc clears it."
                                               : "The VM has counted nothing yet.",
                       2);
    for (size_t i = 0; i < layout->count; i++) {
        struct area part = area_take(&area, layout->heights[i]);
        struct pane_look look = {.is_focused = i == self->focus,
                                 .hides_selection = is_on_workers(self),
                                 .is_brief = true,
                                 .part = i};
        if (layout->panes[i])
            pane_draw(layout->panes[i], scene, controls, &part, look);
        else
            spot_list_draw(&self->spots, scene, controls, &part, look);
        area_take(&area, is_tall());
    }
    if (scene_finding(scene) && self->quote.coverage &&
        !(controls->focus.cursor && controls->focus.cursor->is_anchored))
        controls->help = self->quote.coverage;
    if (is_on_workers(self)) {
        controls->enter = "each one";
        controls->help = "Enter lists the processes that these figures add up.";
    }
}

static struct pane *focused_pane(const struct view *view)
{
    const struct overview *self = (const struct overview *)view;
    return self->layout.panes[self->focus];
}

static struct cursor *focused_cursor(struct overview *self)
{
    struct pane *pane = focused_pane(&self->view);
    return pane ? &pane->cursor : &self->spots.cursor;
}

static struct request enter(struct view *view, const struct scene *scene)
{
    const struct overview *self = (struct overview *)view;
    if (is_on_workers(self))
        return (struct request){.lists_processes = true};
    if (focused_pane(view))
        return (struct request){.open = table_drill(focused_pane(view), scene)};
    const struct hot_spot *spot = spot_list_selection(&self->spots);
    return (struct request){.open =
                                function_open(stack_get(scene->process, spot->stack)->function,
                                              (struct time_choice){spot->wait != COMPUTING, 0})};
}

/* Until the user selects a row, the top finding is what the screen is about. */
static struct selection selection(const struct view *view, const struct scene *scene)
{
    const struct overview *self = (const struct overview *)view;
    const struct finding *finding = scene_finding(scene);
    const struct pane *pane = focused_pane(view);
    if (finding && finding->file && !(pane ? &pane->cursor : &self->spots.cursor)->is_anchored)
        return selection_of_finding(finding);
    if (pane)
        return pane_subject(pane);
    return selection_of_stack(scene->process,
                              self->spots.count ? spot_list_selection(&self->spots)->stack : 0);
}

/* Moving off one table goes on in the next. */
static void move_selection(struct view *view, long lines)
{
    struct overview *self = (struct overview *)view;
    bool leaves = cursor_would_leave(focused_cursor(self), lines);
    if (is_on_workers(self) || (leaves && lines < 0 && self->focus == 0)) {
        self->has_left_workers = lines > 0;
        lines = -INT_MAX;
    } else if (leaves && (lines < 0 || self->focus + 1 < self->layout.count)) {
        self->focus = lines < 0 ? self->focus - 1 : self->focus + 1;
        lines = lines < 0 ? INT_MAX : -INT_MAX;
    }
    cursor_move(focused_cursor(self), lines);
}

static void choose_part(struct view *view, size_t part)
{
    struct overview *self = (struct overview *)view;
    self->focus = part;
    self->has_left_workers = true;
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
    spot_list_forget(&self->spots);
    quote_free(&self->quote);
}

static void close_view(struct view *view)
{
    free(((struct overview *)view)->panes.items);
}

static const struct view_ops ops = {.needs_process = true,
                                    .draw = draw,
                                    .enter = enter,
                                    .selection = selection,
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
