/* Where the CPU time goes. Stacks give it by function, package, class, file and thread, with the
 * time of callees. The other groupings, and all of them for a process without stacks, are the
 * table's. */
#include "tui/query/sort_names.h"
#include "tui/screen/views/views.h"
#include "tui/screen/widgets/pane_draw.h"
#include "tui/screen/widgets/part_list.h"

#include <stdlib.h>

struct cpu_view {
    struct view view;
    struct breakdown_query query;
    struct part_list list;
    bool is_set_up;

    /* A package, class, file or thread may have been opened, to list its functions. */
    char *scope_name; /* otherwise NULL */
    enum division scope_division;
    uint32_t scope_key;

    bool is_past_stacks, shows_table;
    struct pane pane;
};

static bool is_wanted(const struct cpu_view *self, const struct process *process,
                      const struct part *part, const char *filter)
{
    uint32_t function = stack_get(process, part->stack)->function;
    if (self->scope_key && division_key(process, self->scope_division, function) != self->scope_key)
        return false;
    if (self->query.division == BY_FUNCTION)
        return !*filter || function_matches(function_get(process, function), filter);
    return !*filter || strcasestr(part_name(process, self->query.division, part), filter);
}

static void build(struct cpu_view *self, const struct process *process,
                  struct breakdown_query query, const char *filter)
{
    struct part_list *list = &self->list;
    part_list_build(list, process, query);
    list->shown.count = 0;
    for (uint32_t i = 0; i < list->breakdown.parts.count; i++)
        if (is_wanted(self, process, &list->breakdown.parts.items[i], filter))
            PUSH(list->shown) = i;
}

/* A filter that picks no line may name a thread. Returns that name, if it does. */
static const char *build_filtered(struct cpu_view *self, const struct scene *scene)
{
    const char *filter = scene->settings.filter;
    struct breakdown_query query = self->query;
    build(self, scene->process, query, filter);
    if (self->list.shown.count > 0 || !*filter || query.time.thread ||
        !(query.time.thread = thread_matching(scene->process, filter)))
        return NULL;
    build(self, scene->process, query, "");
    return texts_get(&scene->process->texts, query.time.thread);
}

static void draw_scope(struct area *area, const char *name)
{
    struct pen pen = area_pen(area);
    pen_text(&pen, STYLE_PLAIN, "Within ");
    pen_text(&pen, STYLE_STRONG, name);
}

static void draw_breakdown(struct cpu_view *self, const struct scene *scene,
                           struct controls *controls, struct area area)
{
    const struct process *process = scene->process;
    const char *thread = build_filtered(self, scene),
               *note = process->remarks.distortion
                           ? process->remarks.distortion
                           : process_note(process, builtin_shapes[TABLE_CPU].name);
    if (self->scope_name || thread)
        draw_scope(&area, thread ? thread : self->scope_name);
    if (self->list.shown.count == 0)
        note = *scene->settings.filter ? "No row matches the filter. Esc clears it."
                                       : "No CPU time has been used in this span.";
    int note_lines = note ? (int)smaller((size_t)paragraph_height(note, area.width), 3) : 0;
    area.height -= note_lines;
    part_list_draw(&self->list, scene, controls, &area, true, 0);
    area.height += note_lines;
    area_paragraph(&area, STYLE_PLAIN, note ? note : "", note_lines);
    bool is_function = self->query.division == BY_FUNCTION;
    controls->enter = self->list.shown.count == 0 ? NULL : is_function ? "callers" : "functions";
    controls->can_group = !self->scope_name;
    controls->help =
        "CPU is time in the code itself, and NOT COMPILED the part that is interpreted.";
}

static void draw(struct view *view, const struct scene *scene, struct controls *controls,
                 struct area area)
{
    struct cpu_view *self = (struct cpu_view *)view;
    const char *sort = self->is_set_up ? NULL : scene->settings.sort;
    self->is_set_up = true;
    if (sort && name_is_among(sort, " name function "))
        self->list.sort = PART_NAME;
    self->shows_table = self->is_past_stacks || (!self->scope_name && !has_frames(scene->process));
    if (!self->shows_table) {
        draw_breakdown(self, scene, controls, area);
        return;
    }
    pane_build(&self->pane, scene, TABLE_CPU);
    pane_draw(&self->pane, scene, controls, &area, (struct pane_look){.is_focused = true});
}

static bool is_empty(const struct view *view, const struct scene *scene)
{
    (void)view;
    return table_is_empty(scene->process, scene->process->tables.items[TABLE_CPU]);
}

static struct request enter(struct view *view, const struct scene *scene)
{
    static const char *const kinds[] = {
        [BY_PACKAGE] = "package", [BY_CLASS] = "class", [BY_FILE] = "file", [BY_THREAD] = "thread"};
    struct cpu_view *self = (struct cpu_view *)view;
    enum division division = self->query.division;
    if (self->shows_table)
        return (struct request){.open = table_drill(&self->pane, scene)};
    const struct part *part = part_list_selection(&self->list);
    if (division == BY_FUNCTION)
        return (struct request){.open =
                                    function_open(stack_get(scene->process, part->stack)->function,
                                                  self->list.breakdown.query.time)};
    struct cpu_view *inner = (struct cpu_view *)cpu_open();
    inner->scope_name =
        xasprintf("%s %s", kinds[division], part_name(scene->process, division, part));
    inner->scope_division = division;
    inner->scope_key = division == BY_THREAD ? 0 : part->key;
    inner->query.time.thread =
        division == BY_THREAD ? part_text(part) : self->list.breakdown.query.time.thread;
    return (struct request){.open = &inner->view};
}

static struct selection selection(const struct view *view, const struct scene *scene)
{
    const struct cpu_view *self = (const struct cpu_view *)view;
    return self->shows_table ? pane_subject(&self->pane)
                             : part_list_subject(&self->list, scene->process);
}

static void forget(struct view *view)
{
    part_list_forget(&((struct cpu_view *)view)->list);
    pane_forget(&((struct cpu_view *)view)->pane);
}

/* The table's first grouping is by function, which the stacks do better. */
static void regroup(struct view *view, const struct scene *scene)
{
    struct cpu_view *self = (struct cpu_view *)view;
    label_set by_function = builtin_descriptions[TABLE_CPU].groupings[0];
    forget(view);
    self->list.cursor = (struct cursor){0};
    if (!self->shows_table && self->query.division < BY_THREAD) {
        self->query.division++;
        return;
    }
    pane_build(&self->pane, scene, TABLE_CPU);
    pane_regroup(&self->pane, scene);
    self->is_past_stacks = has_frames(scene->process) && self->pane.query.group != by_function;
    self->query.division = BY_FUNCTION;
}

static void close_view(struct view *view)
{
    free(((struct cpu_view *)view)->scope_name);
}

static const struct view_ops ops = {.needs_process = true,
                                    .draw = draw,
                                    .is_empty = is_empty,
                                    .enter = enter,
                                    .selection = selection,
                                    .regroup = regroup,
                                    .forget = forget,
                                    .close = close_view};

struct view *cpu_open(void)
{
    struct cpu_view *self = xcalloc(1, sizeof *self);
    self->view.ops = &ops;
    self->list.sort = PART_OWN;
    return &self->view;
}
