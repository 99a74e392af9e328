/* Where the threads of one name are now, or all of them: a thread dump that stops nothing. */
#include "tui/query/stacks/threads.h"
#include "tui/screen/views/views.h"

#include <stdlib.h>

/* A line is a heading, or a frame of the stack under it. */
struct dump_line {
    char *heading;
    uint32_t stack;
};

struct dump_view {
    struct view view;
    uint32_t name;
    bool shows_all;
    struct cursor cursor;
    VECTOR(struct dump_line) lines;
    const struct process *process; /* as last drawn */
};

static void forget(struct view *view)
{
    struct dump_view *self = (struct dump_view *)view;
    while (self->lines.count > 0)
        free(self->lines.items[--self->lines.count].heading);
}

/* The heading has named the kind of waiting, so the frame for that is left out. */
static void add_stack(struct dump_view *self, char *heading, uint32_t stack)
{
    const struct process *process = self->process;
    PUSH(self->lines) = (struct dump_line){heading, stack_blamed(process, stack)};
    for (; stack; stack = stack_get(process, stack)->parent)
        if (stack_function(process, stack)->kind != FUNCTION_STATE)
            PUSH(self->lines) = (struct dump_line){NULL, stack};
}

static void gather(struct dump_view *self)
{
    thread_dump dump = thread_dump_of(self->process, self->shows_all ? NONE : self->name);
    forget(&self->view);
    for (size_t i = 0; i < dump.count; i++) {
        add_stack(self, thread_group_phrase(self->process, &dump.items[i]), dump.items[i].stack);
        if (dump.items[i].holder)
            add_stack(self, xstrdup("The lock is held by"), dump.items[i].holder);
    }
    free(dump.items);
}

static void draw_line(const struct dump_view *self, struct pen *pen, const struct dump_line *line)
{
    const struct process *process = self->process;
    const struct function *function = stack_function(process, line->stack);
    const struct stack_frame *frame = stack_frame(process, line->stack);
    bool is_own = function->kind == FUNCTION_OWN;
    char room[PLACE_ROOM];
    if (line->heading) {
        pen_text(pen, STYLE_TITLE, line->heading);
        return;
    }
    pen_format(pen, is_own ? STYLE_STRONG : STYLE_PLAIN, " %c %s", is_own ? '*' : ' ',
               function->short_name);
    if (function->file)
        pen_format(pen, STYLE_PLAIN, "  %s", stack_text(process, line->stack, room));
    if (function->package)
        pen_format(pen, STYLE_FAINT, " (%s)", function->package);
    if (frame->tier)
        pen_format(pen, STYLE_FAINT, "  %s%s", frame->tier, frame->is_inlined ? ", inlined" : "");
}

static struct selection selection(const struct view *view, const struct scene *scene)
{
    const struct dump_view *self = (const struct dump_view *)view;
    size_t position = self->cursor.position;
    return selection_of_stack(scene->process,
                              position < self->lines.count ? self->lines.items[position].stack : 0);
}

static void draw(struct view *view, const struct scene *scene, struct controls *controls,
                 struct area area)
{
    struct dump_view *self = (struct dump_view *)view;
    struct cursor *cursor = &self->cursor;
    self->process = scene->process;
    gather(self);
    size_t end = cursor_settle(cursor, self->lines.count, area.height, SIZE_MAX);
    for (size_t i = cursor->top; i < end; i++) {
        struct pen pen = area_pen(&area);
        pen.is_selected = i == cursor->position;
        draw_line(self, &pen, &self->lines.items[i]);
        pen_skip_to(&pen, pen.end, STYLE_PLAIN);
        controls_add(
            controls, &pen, area.x,
            (struct click_target){.kind = CLICK_LINE, .argument = i, .list.cursor = cursor});
    }
    if (self->lines.count == 0)
        area_paragraph(&area, STYLE_PLAIN, "No such thread was seen at the last sample.", 2);
    controls->focus.cursor = cursor;
    controls->has_source = selection(view, scene).place.file;
    controls_add_hint(controls, 'b', self->shows_all ? "these threads" : "all threads");
    controls->help = "The innermost frame comes first, and * marks own code. The key p pauses.";
}

static bool obey(struct view *view, const struct scene *scene, int key)
{
    struct dump_view *self = (struct dump_view *)view;
    (void)scene;
    self->shows_all ^= key == 'b';
    return key == 'b';
}

static void close_view(struct view *view)
{
    free(((struct dump_view *)view)->lines.items);
}

static const struct view_ops ops = {.needs_process = true,
                                    .draw = draw,
                                    .obey = obey,
                                    .selection = selection,
                                    .forget = forget,
                                    .close = close_view};

struct view *dump_open(uint32_t name)
{
    struct dump_view *self = xcalloc(1, sizeof *self);
    *self = (struct dump_view){.view.ops = &ops, .name = name};
    return &self->view;
}
