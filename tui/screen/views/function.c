/* One function: who calls it, which of its lines have its time, and what it calls. */
#include "tui/query/grouping.h"
#include "tui/screen/views/views.h"
#include "tui/screen/widgets/part_list.h"

#include <limits.h>

enum { CALLERS, LINES_OF_IT, CALLEES, LISTS };

struct function_view {
    struct view view;
    uint32_t function;
    struct time_choice time;
    struct part_list lists[LISTS];
    size_t focus;
};

static void draw_title(const struct function_view *self, const struct process *process,
                       struct area *area)
{
    const struct function *function = function_get(process, self->function);
    struct breakdown all =
        breakdown_of(process, (struct breakdown_query){self->time, BY_ITSELF, self->function});
    struct part part = all.parts.count ? all.parts.items[0] : (struct part){0};
    char room[PLACE_ROOM];
    area_paragraph(area, STYLE_STRONG, function->name, 2);
    struct pen pen = area_pen(area);
    pen_format(&pen, STYLE_PLAIN, "%s of %s with callees",
               format_quantity(quantity_real(part.total / all.whole, UNIT_PERCENT), false).text,
               self->time.is_waiting ? "waiting" : "CPU");
    /* A builtin or a helper has no time of its own, since that counts for its caller. */
    if (function->kind <= FUNCTION_OWN)
        pen_format(&pen, STYLE_PLAIN, ", %s without",
                   format_quantity(quantity_real(part.own / all.whole, UNIT_PERCENT), false).text);
    if (function->file)
        pen_format(&pen, STYLE_FAINT, "  %s",
                   place_text(process, (struct place){function->file, function->line}, room));
    if (function->package)
        pen_format(&pen, STYLE_FAINT, " (%s)", function->package);
    if (part.in_helpers > 0 && !self->time.is_waiting) {
        pen = area_pen(area);
        pen_format(
            &pen, STYLE_PLAIN, "Both include %s in its calls to builtins, the VM and the kernel.",
            format_quantity(quantity_real(part.in_helpers / all.whole, UNIT_PERCENT), false).text);
    }
    breakdown_free(&all);
}

/* Lines go round to the lists that want more. An empty list gets none, not even for its titles. */
static void share_height(const struct function_view *self, int spare, int heights[LISTS])
{
    for (int before = 0; spare > 0 && spare != before;) {
        before = spare;
        for (size_t i = 0; i < LISTS && spare > 0; i++) {
            size_t count = self->lists[i].shown.count;
            bool grows = count > 0 && (size_t)heights[i] <= count;
            heights[i] += grows;
            spare -= grows;
        }
    }
}

static void forget(struct view *view)
{
    for (size_t i = 0; i < LISTS; i++)
        part_list_forget(&((struct function_view *)view)->lists[i]);
}

static void draw(struct view *view, const struct scene *scene, struct controls *controls,
                 struct area area)
{
    static const enum division divisions[LISTS] = {BY_CALLER, BY_LINE, BY_CALLEE};
    struct function_view *self = (struct function_view *)view;
    int heights[LISTS] = {0};
    if (self->function >= scene->process->store.functions.count) {
        forget(view);
        area_paragraph(&area, STYLE_PLAIN, "This function has not run yet. Esc goes back.", 2);
        return;
    }
    draw_title(self, scene->process, &area);
    for (size_t i = 0; i < LISTS; i++)
        part_list_build(&self->lists[i], scene->process,
                        (struct breakdown_query){self->time, divisions[i], self->function});
    for (size_t tries = 0; tries < LISTS && self->lists[self->focus].shown.count == 0; tries++)
        self->focus = (self->focus + 1) % LISTS;
    share_height(self, area.height, heights);
    for (size_t i = 0; i < LISTS; i++) {
        struct area part = area_take(&area, heights[i]);
        if (heights[i] > 0)
            part_list_draw(&self->lists[i], scene, controls, &part, i == self->focus, i);
    }
    bool has_selection = heights[self->focus] > 0;
    controls->enter = !has_selection ? NULL : self->focus == LINES_OF_IT ? "helpers" : "callers";
    controls->help = "Shares are of all the time. A sample counts once, however deep it recurses.";
}

static struct request enter(struct view *view, const struct scene *scene)
{
    const struct function_view *self = (struct function_view *)view;
    const struct process *process = scene->process;
    uint32_t stack = part_list_selection(&self->lists[self->focus])->stack;
    if (self->focus != LINES_OF_IT)
        return (struct request){.open =
                                    function_open(stack_get(process, stack)->function, self->time)};
    struct place place = stack_place(process, stack);
    struct query query = query_of_rows(process->tables.items[TABLE_CPU]);
    query_restrict(&query, process, CPU_FUNCTION, stack_function(process, stack)->name);
    if (place.file)
        query_restrict(&query, process, CPU_FILE, place.file);
    if (place.line)
        query_restrict(&query, process, CPU_LINE, format_digits(place.line).text);
    return (struct request){.open = table_open_query(scene, query)};
}

static struct selection selection(const struct view *view, const struct scene *scene)
{
    const struct function_view *self = (const struct function_view *)view;
    return part_list_subject(&self->lists[self->focus], scene->process);
}

/* Moving off one list goes on in the next that has lines. */
static void move_selection(struct view *view, long lines)
{
    struct function_view *self = (struct function_view *)view;
    size_t next = self->focus;
    do
        next = lines < 0 ? next - 1 : next + 1;
    while (next < LISTS && self->lists[next].shown.count == 0);
    if (next < LISTS && cursor_would_leave(&self->lists[self->focus].cursor, lines)) {
        self->focus = next;
        lines = lines < 0 ? INT_MAX : -INT_MAX;
    }
    cursor_move(&self->lists[self->focus].cursor, lines);
}

static void choose_part(struct view *view, size_t part)
{
    ((struct function_view *)view)->focus = part;
}

static const struct view_ops ops = {.needs_process = true,
                                    .draw = draw,
                                    .enter = enter,
                                    .selection = selection,
                                    .move = move_selection,
                                    .choose_part = choose_part,
                                    .forget = forget};

struct view *function_open(uint32_t function, struct time_choice time)
{
    struct function_view *self = xcalloc(1, sizeof *self);
    *self = (struct function_view){
        .view.ops = &ops, .function = function, .time = time, .focus = LINES_OF_IT};
    for (size_t i = 0; i < LISTS; i++)
        self->lists[i].sort = PART_TOTAL;
    return &self->view;
}
