/* The list of processes. A server's sum stands above them. */
#include "tui/query/process_list.h"
#include "tui/screen/views/views.h"
#include "tui/screen/widgets/list.h"

#include <stdlib.h>
#include <string.h>

struct processes_view {
    struct view view;
    bool is_set_up;
    struct process_list list;
    struct cursor cursor;
    char sum_name[160];
};

static enum style style_of(const struct list *list, size_t line, const struct column *column)
{
    const struct scene *scene = list->data;
    const struct process_list *process_list = list->grid->data;
    const struct process *process = process_list->members.items[line].process;
    if (process_list->members.items[line].oddity)
        return STYLE_ALARM;
    if (process->state == STATE_ENDED || process->state == STATE_LOST)
        return STYLE_FAINT;
    if (column->field == LIST_STATE && findings_active_count(&process->findings) > 0)
        return STYLE_ALARM;
    return process == scene->process ? STYLE_STRONG : STYLE_PLAIN;
}

static void add_sum(struct processes_view *self, const struct family_sum *family)
{
    struct process_list *list = &self->list;
    for (size_t i = 0; i < family->members.count; i++)
        for (size_t at = 0; family->oddities[i] && at < list->members.count; at++)
            if (list->members.items[at].process == family->members.items[i])
                list->members.items[at].oddity = family->oddities[i];
    snprintf(self->sum_name, sizeof self->sum_name, "%s, %s", process_name(family->process).text,
             family_sum_size(family).text);
    EXTEND(list->members, list->grid.line_count + 1);
    memmove(list->members.items + 1, list->members.items,
            list->grid.line_count++ * sizeof(struct member));
    list->members.items[0] = (struct member){.process = family->process, .name = self->sum_name};
}

static const char *help_for(const struct member *member)
{
    const struct process *process = member->process;
    const struct finding *finding = findings_ranked(&process->findings, 0);
    if (process->error || member->oddity)
        return process->error ? process->error : member->oddity;
    return finding && !finding->ended ? finding->message : process->command;
}

static void draw(struct view *view, const struct scene *scene, struct controls *controls,
                 struct area area)
{
    struct processes_view *self = (struct processes_view *)view;
    struct process_list *process_list = &self->list;
    struct cursor *cursor = &self->cursor;
    if (!self->is_set_up)
        process_list_sort_by_name(process_list, scene->settings.sort);
    self->is_set_up = true;
    process_list->is_exact = scene->settings.is_exact;
    process_list_build(process_list, scene->session,
                       *scene->settings.filter ? scene->settings.filter : NULL, true);
    if (scene->family.process && !*scene->settings.filter)
        add_sum(self, &scene->family);
    const struct member *members = process_list->members.items;
    size_t found = SIZE_MAX;
    for (size_t i = 0; cursor_follows_item(cursor) && i < process_list->members.count; i++)
        found = members[i].process->stream == cursor->id ? i : found;
    size_t end = cursor_settle(cursor, process_list->members.count, area.height - 1, found);
    cursor->id = cursor->count ? members[cursor->position].process->stream : 0;
    grid_measure(&process_list->grid, cursor->top, end, output_is_ascii());
    grid_fit(&process_list->grid, area.width);
    list_draw(&(struct list){.grid = &process_list->grid,
                             .handle = {cursor, &process_list->sort,
                                        .is_inverted = &process_list->is_inverted},
                             .is_focused = true,
                             .style_of = style_of,
                             .data = scene},
              controls, &area);

    if (cursor->count > 0) {
        controls->enter = "show";
        controls->help = help_for(&members[cursor->position]);
    } else if (*scene->settings.filter) {
        area_paragraph(&area, STYLE_PLAIN, "No process matches the filter. Esc clears it.", 3);
    } else {
        area_paragraph(
            &area, STYLE_PLAIN,
            "No process with a JIT has been found yet. Each will appear here as it starts.", 3);
    }
}

static bool is_empty(const struct view *view, const struct scene *scene)
{
    (void)view;
    return !scene->discovers && scene->session->processes.count < 2;
}

/* The sum stands for its server, and so does a master whose sum is not listed. */
static struct request enter(struct view *view, const struct scene *scene)
{
    const struct processes_view *self = (struct processes_view *)view;
    const struct member *member = &self->list.members.items[self->cursor.position];
    if (member->process == scene->family.process)
        return (struct request){.choose = scene->family.members.items[0]->stream};
    bool is_alone = !scene->discovers || member->depth > 0 ||
                    family_sum_find(&scene->family, member->process) != SIZE_MAX;
    return (struct request){.choose = member->process->stream, .is_alone = is_alone};
}

static void close_view(struct view *view)
{
    free(((struct processes_view *)view)->list.members.items);
}

static const struct view_ops ops = {
    .draw = draw, .is_empty = is_empty, .enter = enter, .close = close_view};

struct view *processes_open(void)
{
    struct processes_view *self = xcalloc(1, sizeof *self);
    self->view.ops = &ops;
    return &self->view;
}
