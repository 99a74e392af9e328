/* The list of processes. */
#include "tui/query/process_list.h"
#include "tui/screen/views/views.h"
#include "tui/screen/widgets/list.h"

#include <stdlib.h>

struct processes_view {
    struct view view;
    bool is_set_up;
    struct process_list list;
    struct cursor cursor;
};

static enum style style_of(const struct list *list, size_t line, const struct column *column)
{
    const struct scene *scene = list->data;
    const struct process_list *process_list = list->grid->data;
    const struct process *process = process_list->members.items[line].process;
    if (process->state == STATE_ENDED || process->state == STATE_LOST)
        return STYLE_FAINT;
    if (column->field == LIST_STATE && findings_active_count(&process->findings) > 0)
        return STYLE_ALARM;
    return process == scene->process ? STYLE_STRONG : STYLE_PLAIN;
}

static void draw(struct view *view, const struct scene *scene, struct controls *controls,
                 struct area area)
{
    struct processes_view *self = (struct processes_view *)view;
    struct process_list *process_list = &self->list;
    struct cursor *cursor = &self->cursor;
    if (!self->is_set_up)
        process_list_sort_by_name(process_list, scene->sort);
    self->is_set_up = true;
    process_list->is_exact = scene->is_exact;
    process_list_build(process_list, scene->session, *scene->filter ? scene->filter : NULL, true);
    const struct member *members = process_list->members.items;
    size_t found = SIZE_MAX;
    for (size_t i = 0; cursor_follows_item(cursor) && i < process_list->members.count; i++)
        found = members[i].process->stream == cursor->id ? i : found;
    size_t end = cursor_settle(cursor, process_list->members.count, area.height - 1, found);
    cursor->id = cursor->count ? members[cursor->position].process->stream : 0;
    grid_measure(&process_list->grid, cursor->top, end, output_is_ascii());
    grid_fit(&process_list->grid, area.width);
    list_draw(&(struct list){.grid = &process_list->grid,
                             .handle = {cursor, &process_list->sort, &process_list->is_inverted},
                             .is_focused = true,
                             .style_of = style_of,
                             .data = scene},
              controls, &area);

    if (cursor->count == 0) {
        area_paragraph(&area, STYLE_PLAIN,
                       *scene->filter ? "No process matches the filter. Esc clears it."
                                      : "No process has an agent yet. Start one with \"jittop "
                                        "run -- COMMAND\", and it will appear here.",
                       3);
        return;
    }
    const struct process *selected = members[cursor->position].process;
    const struct finding *finding = findings_ranked(&selected->findings, 0);
    controls->enter = "attach";
    controls->help = selected->error              ? selected->error
                     : finding && !finding->ended ? finding->message
                                                  : selected->command;
}

static struct request enter(struct view *view, const struct scene *scene)
{
    (void)scene;
    return (struct request){.attach = ((struct processes_view *)view)->cursor.id};
}

static void close_view(struct view *view)
{
    free(((struct processes_view *)view)->list.members.items);
}

static const struct view_ops ops = {.draw = draw, .enter = enter, .close = close_view};

struct view *processes_open(void)
{
    struct processes_view *self = xcalloc(1, sizeof *self);
    self->view.ops = &ops;
    return &self->view;
}
