/* The views that show one table. */
#include "tui/screen/pane.h"
#include "tui/screen/views/views.h"

static void draw_one(struct dashboard *dashboard, uint32_t table, struct area area)
{
    struct pane *pane = pane_of(dashboard, table, false);
    pane_build(dashboard, pane, &dashboard->results[0], dashboard->hides_zero);
    pane_draw(dashboard, pane, &dashboard->results[0], &area, PANE_FOCUSED);
}

void table_draw(struct dashboard *dashboard, struct area area)
{
    static const enum builtin tables[] = {[VIEW_CODE] = TABLE_CODE,
                                          [VIEW_EXITS] = TABLE_EXITS,
                                          [VIEW_OPCODES] = TABLE_OPCODES,
                                          [VIEW_COUNTERS] = TABLE_COUNTERS};
    draw_one(dashboard, tables[dashboard->view], area);
}

static bool is_other(const struct process *process, size_t index)
{
    const struct table *table = process->tables.items[index];
    return index >= TABLE_TIMERS &&
           (!table_is_empty(process, table) || process_note(process, table->name));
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

void others_step(struct dashboard *dashboard, int direction)
{
    if (dashboard->process)
        dashboard->other_table = next_other(dashboard->process, dashboard->other_table, direction);
}

static void draw_names(struct dashboard *dashboard, struct pen pen)
{
    const struct process *process = dashboard->process;
    uint32_t first = next_other(process, BUILTINS - 1, 1), start = dashboard->other_table;
    /* Begins as far back as leaves room for the chosen one and a part of the next. */
    for (int room = pen.end - pen.x - 16 - width_of(table_title(process->tables.items[start]));
         start != first;) {
        uint32_t before = next_other(process, start, -1);
        if ((room -= width_of(table_title(process->tables.items[before])) + 2) < 0)
            break;
        start = before;
    }
    pen_text(&pen, STYLE_FAINT, symbol("←→ ", "<- -> "));
    for (uint32_t index = start; pen.x < pen.end;) {
        int x = pen.x;
        pen_format(&pen, index == dashboard->other_table ? STYLE_CHOSEN : STYLE_PLAIN, " %s ",
                   table_title(process->tables.items[index]));
        hotspot_add(dashboard, &pen, x, SPOT_TABLE, index);
        if ((index = next_other(process, index, 1)) == first)
            break;
    }
}

void others_draw(struct dashboard *dashboard, struct area area)
{
    const struct process *process = dashboard->process;
    if (dashboard->other_table >= process->tables.count ||
        !is_other(process, dashboard->other_table))
        dashboard->other_table = next_other(process, BUILTINS - 1, 1);
    if (is_other(process, dashboard->other_table))
        draw_names(dashboard, area_pen(&area));
    draw_one(dashboard, dashboard->other_table, area);
}
