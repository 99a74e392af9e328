/* The list of processes. */
#include "tui/screen/list.h"
#include "tui/screen/views/views.h"

static enum style style_of(const struct list *list, size_t line, const struct column *column)
{
    const struct dashboard *dashboard = list->data;
    const struct process *process = dashboard->process_list.members.items[line].process;
    if (process->state == STATE_ENDED || process->state == STATE_LOST)
        return STYLE_FAINT;
    if (column->field == LIST_STATE && findings_active_count(&process->findings) > 0)
        return STYLE_ALARM;
    return process == dashboard->process ? STYLE_STRONG : STYLE_PLAIN;
}

void processes_draw(struct dashboard *dashboard, struct area area)
{
    struct process_list *process_list = &dashboard->process_list;
    struct cursor *cursor = &dashboard->process_list_cursor;
    process_list->is_exact = dashboard->is_exact;
    process_list_build(process_list, dashboard->session,
                       *dashboard->filter ? dashboard->filter : NULL, true);
    const struct member *members = process_list->members.items;
    size_t found = SIZE_MAX;
    for (size_t i = 0; cursor_follows_item(cursor) && i < process_list->members.count; i++)
        found = members[i].process->stream == cursor->id ? i : found;
    size_t end = cursor_settle(cursor, process_list->members.count, area.height - 1, found);
    cursor->id = cursor->count ? members[cursor->position].process->stream : 0;
    grid_measure(&process_list->grid, cursor->top, end, output_is_ascii());
    grid_fit(&process_list->grid, area.width);
    dashboard->focus =
        (struct focus){.sort = &process_list->sort, .is_inverted = &process_list->is_inverted};
    list_draw(dashboard,
              &(struct list){.grid = &process_list->grid,
                             .cursor = cursor,
                             .is_focused = true,
                             .style_of = style_of,
                             .data = dashboard},
              &area);

    if (cursor->count == 0) {
        area_paragraph(&area, STYLE_PLAIN,
                       *dashboard->filter ? "No process matches the filter. Esc clears it."
                                          : "No process has an agent yet. Start one with \"jittop "
                                            "run -- COMMAND\", and it will appear here.",
                       3);
        return;
    }
    const struct process *selected = members[cursor->position].process;
    const struct finding *finding = findings_ranked(&selected->findings, 0);
    dashboard->help = selected->error              ? selected->error
                      : finding && !finding->ended ? finding->message
                                                   : selected->command;
}

void processes_enter(struct dashboard *dashboard)
{
    if (dashboard->process_list_cursor.count == 0)
        return;
    dashboard_choose(dashboard, dashboard->process_list_cursor.id);
    dashboard->is_stream_chosen = true;
    *dashboard->filter = '\0';
    dashboard_show(dashboard, VIEW_OVERVIEW);
}
