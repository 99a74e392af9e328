/* The flame graph. The selection and the zoom are paths of keys, so they hold while boxes grow. */
#include "tui/screen/terminal.h"
#include "tui/screen/views/views.h"
#include "tui/screen/widgets/flame_draw.h"

#include <stdlib.h>

typedef VECTOR(uint32_t) key_path;

struct flame_view {
    struct view view;
    struct flame_query query;
    key_path zoom, chosen;
    bool has_chosen; /* until the user has, the selection follows the widest own code */
    uint64_t stream; /* of the process that those keys belong to */

    struct flame flame; /* this and the rest are as last drawn */
    uint32_t selected;
    size_t top;
    int width, height;
    char *help;
};

static const struct flame_box *box_at(const struct flame_view *self, uint32_t box)
{
    return &self->flame.boxes.items[box];
}

static void write_path(const struct flame_view *self, uint32_t box, key_path *path)
{
    path->count = 0;
    EXTEND(*path, box_at(self, box)->depth);
    for (; box; box = box_at(self, box)->parent)
        path->items[box_at(self, box)->depth - 1] = box_at(self, box)->key;
}

static void choose(struct flame_view *self, uint32_t box)
{
    self->has_chosen = true;
    self->selected = box;
    write_path(self, box, &self->chosen);
}

/* A box's child with a key, or with 0 its widest; 0 if that is not on the screen. */
static uint32_t child_of(const struct flame_view *self, uint32_t box, uint32_t key)
{
    uint32_t first = box_at(self, box)->first_child;
    for (uint32_t child = first; child < first + box_at(self, box)->child_count; child++)
        if (!key || box_at(self, child)->key == key)
            return flame_box_is_visible(&self->flame, child, self->width) ? child : 0;
    return 0;
}

static uint32_t find_selection(const struct flame_view *self, const struct process *process)
{
    uint32_t box = 0, own = 0, next;
    if (self->has_chosen) {
        for (size_t i = 0;
             i < self->chosen.count && (next = child_of(self, box, self->chosen.items[i])); i++)
            box = next;
        return box;
    }
    while ((next = child_of(self, box, 0)) && !(self->query.is_inverted && box)) {
        box = next;
        own = stack_function(process, box_at(self, box)->stack)->kind == FUNCTION_OWN ? box : own;
    }
    return own ? own : box;
}

/* Keeps the selection on the screen, with some of its callees below it. */
static void scroll_to_selection(struct flame_view *self)
{
    size_t depth = box_at(self, self->selected)->depth, deepest = 0, height = (size_t)self->height;
    for (uint32_t i = 0; i < self->flame.boxes.count; i++)
        if (flame_box_is_visible(&self->flame, i, self->width))
            deepest = larger(deepest, box_at(self, i)->depth);
    size_t last = smaller(depth + height / 3, deepest);
    self->top = smaller(self->top, time_between(height, deepest + 1));
    self->top = smaller(larger(self->top, time_between(height, last + 1)), depth);
}

static char *describe_selection(const struct flame_view *self, const struct flame_picture *picture)
{
    const struct process *process = picture->process;
    const struct flame_box *box = box_at(self, self->selected);
    const struct function *function = stack_function(process, box->stack);
    const char *tier = box->is_package ? NULL : stack_frame(process, box->stack)->tier;
    char room[PLACE_ROOM] = "";
    double exits = picture->exits && box->stack && !box->is_package
                       ? picture->exits[stack_get(process, box->stack)->function].count
                       : 0;
    if (function->file && !box->is_package)
        stack_text(process, box->stack, room);
    char *text = xasprintf(
        "%.1f%% %s  %s%s%s%s%s", 100 * box->time / box_at(self, 0)->time,
        format_quantity(quantity_whole((wide)box->time, UNIT_NANOSECONDS), false).text,
        flame_box_name(process, box), *room ? "  " : "", room, tier ? "  " : "", tier ? tier : "");
    if (exits > 0)
        replace_text(&text,
                     xasprintf("%s  %s exit%s", text,
                               format_quantity(quantity_whole((wide)exits, UNIT_COUNT), false).text,
                               exits == 1 ? "" : "s"));
    return text;
}

static void draw_caption(const struct flame_view *self, const struct flame_picture *picture,
                         struct pen pen)
{
    const struct flame_query *query = &self->query;
    pen_format(&pen, STYLE_STRONG, "%s%s%s  ", query->time.is_waiting ? "Waiting" : "CPU",
               query->is_inverted ? ", inverted" : "", self->flame.zoomed ? ", zoomed" : "");
    if (picture->highlight)
        pen_format(&pen, STYLE_NOTICE, "%.1f%% matches  ",
                   100 * self->flame.matched / box_at(self, 0)->time);
    else if (query->time.thread)
        pen_format(&pen, STYLE_NOTICE, "thread %s  ",
                   texts_get(&picture->process->texts, query->time.thread));
    flame_draw_legend(picture, pen);
}

static void offer_keys(const struct flame_view *self, struct controls *controls)
{
    controls_add_hint(controls, '/', "find");
    controls_add_hint(controls, 'I', "invert");
    controls_add_hint(controls, 'b', self->query.folds_libraries ? "unfold" : "fold");
    controls_add_hint(controls, 'w', self->query.time.is_waiting ? "CPU" : "waits");
}

/* A filter highlights the functions that have it. If there are none, it may name a thread. */
static void build(struct flame_view *self, const struct scene *scene)
{
    const char *filter = scene->settings.filter;
    struct flame_query *query = &self->query;
    if (self->stream != scene->process->stream)
        self->zoom.count = self->has_chosen = 0;
    self->stream = scene->process->stream;
    query->least_share = 0.5 / self->width;
    query->zoom = self->zoom.items;
    query->zoom_depth = self->zoom.count;
    query->sought = *filter ? filter : NULL;
    query->time.thread = 0;
    flame_free(&self->flame);
    self->flame = flame_of(scene->process, query);
    if (!*filter || self->flame.matched > 0 ||
        !(query->time.thread = thread_matching(scene->process, filter)))
        return;
    query->sought = NULL;
    flame_free(&self->flame);
    self->flame = flame_of(scene->process, query);
}

static void draw(struct view *view, const struct scene *scene, struct controls *controls,
                 struct area area)
{
    struct flame_view *self = (struct flame_view *)view;
    self->width = area.width;
    self->height = area.height > 2 ? area.height - 1 : 1;
    build(self, scene);
    self->selected = find_selection(self, scene->process);
    offer_keys(self, controls);
    if (box_at(self, 0)->time == 0) {
        area_paragraph(&area, STYLE_PLAIN,
                       self->query.time.is_waiting
                           ? "No thread has been held up in this span. The key w shows CPU time."
                           : "No stack has been sampled in this span. The key w shows waiting.",
                       2);
        return;
    }
    scroll_to_selection(self);
    struct function_exits *exits = exits_by_function(scene->process);
    struct flame_picture picture = {scene->process,     &self->flame,   exits,
                                    self->query.sought, self->selected, self->top};
    draw_caption(self, &picture, area_pen(&area));
    flame_draw(&picture, controls, area);
    replace_text(&self->help, describe_selection(self, &picture));
    free(exits);
    controls->help = self->help;
    controls->enter = "zoom";
    controls->has_source = stack_place(scene->process, box_at(self, self->selected)->stack).file;
}

static bool is_empty(const struct view *view, const struct scene *scene)
{
    (void)view;
    return !has_frames(scene->process);
}

/* Enter on the box that is zoomed to already opens its function. */
static struct request enter(struct view *view, const struct scene *scene)
{
    struct flame_view *self = (struct flame_view *)view;
    uint32_t stack = box_at(self, self->selected)->stack;
    if (stack && self->selected == self->flame.zoomed)
        return (struct request){
            .open = function_open(stack_get(scene->process, stack)->function, self->query.time)};
    choose(self, self->selected);
    write_path(self, self->selected, &self->zoom);
    return (struct request){0};
}

static struct selection selection(const struct view *view, const struct scene *scene)
{
    const struct flame_view *self = (const struct flame_view *)view;
    return selection_of_stack(scene->process, box_at(self, self->selected)->stack);
}

static void move_down(struct flame_view *self, long lines)
{
    uint32_t box = self->selected;
    for (; lines < 0; lines++)
        box = box_at(self, box)->parent;
    for (; lines > 0 && child_of(self, box, 0); lines--)
        box = child_of(self, box, 0);
    choose(self, box);
}

/* Goes to the nearest box on the same line, whoever calls it. */
static void move_sideways(struct flame_view *self, long direction)
{
    const struct flame_box *from = box_at(self, self->selected);
    uint32_t best = self->selected;
    double nearest = 0;
    for (uint32_t i = 0; i < self->flame.boxes.count; i++) {
        double distance = (double)direction * (box_at(self, i)->start - from->start);
        if (box_at(self, i)->depth == from->depth && distance > 0 &&
            (best == self->selected || distance < nearest) &&
            flame_box_is_visible(&self->flame, i, self->width)) {
            nearest = distance;
            best = i;
        }
    }
    choose(self, best);
}

static bool move_by_key(struct flame_view *self, int key)
{
    const struct {
        int key, letter;
        void (*move)(struct flame_view *self, long by);
        long by;
    } moves[] = {
        {SPECIAL(KEY_DOWN), 'j', move_down, 1},
        {SPECIAL(KEY_UP), 'k', move_down, -1},
        {SPECIAL(KEY_NPAGE), 0, move_down, self->height},
        {SPECIAL(KEY_PPAGE), 0, move_down, -self->height},
        {SPECIAL(KEY_END), 'G', move_down, DEEPEST_STACK},
        {SPECIAL(KEY_HOME), 'g', move_down, -DEEPEST_STACK},
        {SPECIAL(KEY_RIGHT), 0, move_sideways, 1},
        {SPECIAL(KEY_LEFT), 0, move_sideways, -1},
    };
    for (size_t i = 0; i < COUNT_OF(moves); i++) {
        if (key == moves[i].key || key == moves[i].letter) {
            moves[i].move(self, moves[i].by);
            return true;
        }
    }
    return false;
}

static bool obey(struct view *view, const struct scene *scene, int key)
{
    struct flame_view *self = (struct flame_view *)view;
    if (key == 'I' || key == 'b' || key == 'w') {
        self->query.is_inverted ^= key == 'I';
        self->query.folds_libraries ^= key == 'b';
        self->query.time.is_waiting ^= key == 'w';
        self->zoom.count = self->top = self->has_chosen = 0;
        return true;
    }
    if (key == ESCAPE && self->zoom.count > 0 && !*scene->settings.filter) {
        self->zoom.count = 0;
        return true;
    }
    return move_by_key(self, key);
}

static void choose_part(struct view *view, size_t part)
{
    choose((struct flame_view *)view, (uint32_t)part);
}

static void close_view(struct view *view)
{
    struct flame_view *self = (struct flame_view *)view;
    flame_free(&self->flame);
    free(self->zoom.items);
    free(self->chosen.items);
    free(self->help);
}

static const struct view_ops ops = {.needs_process = true,
                                    .uses_arrows = true,
                                    .draw = draw,
                                    .is_empty = is_empty,
                                    .obey = obey,
                                    .enter = enter,
                                    .selection = selection,
                                    .choose_part = choose_part,
                                    .close = close_view};

struct view *flame_open(void)
{
    struct flame_view *self = xcalloc(1, sizeof *self);
    self->view.ops = &ops;
    return &self->view;
}
