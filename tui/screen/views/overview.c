/* The first screen: code and exits, then the top of as many other tables as there is room for. */
#include "tui/screen/pane.h"
#include "tui/screen/views/views.h"

enum { LEAST_HEIGHT = 5, COMFORTABLE_HEIGHT = 6 };

struct layout {
    struct pane *panes[OVERVIEW_PANES];
    int heights[OVERVIEW_PANES], wishes[OVERVIEW_PANES];
    size_t count;
    int spare;
};

static void consider(struct dashboard *dashboard, struct layout *layout, uint32_t index, int width)
{
    const struct table *table = dashboard->process->tables.items[index];
    bool is_main = index == TABLE_CODE || index == TABLE_EXITS;
    if (layout->count == OVERVIEW_PANES || (!is_main && layout->spare < 3))
        return;
    if (table_is_empty(dashboard->process, table) &&
        (!is_main || !process_note(dashboard->process, table->name)))
        return;
    struct result *result = &dashboard->results[layout->count];
    struct pane *pane = pane_of(dashboard, index, true);
    pane_build(dashboard, pane, result, dashboard->hides_zero);
    int wish = pane_height(result, width),
        height = is_main ? COMFORTABLE_HEIGHT + LINES / 10 : LEAST_HEIGHT;
    height = wish < height ? wish : height;
    if (!is_main && (height > layout->spare || result->lines.count == 0))
        return;
    layout->panes[layout->count] = pane;
    layout->wishes[layout->count] = wish;
    layout->heights[layout->count++] = height;
    layout->spare -= height + (LINES > 30); /* a tall screen has a blank line between them */
}

/* Spare lines go round to those who want more, and missing ones come from those who have most. */
static void balance(struct layout *layout)
{
    for (int before = 0; layout->spare != before;) {
        before = layout->spare;
        for (size_t i = 0; i < layout->count; i++) {
            int change = layout->spare > 0 ? layout->heights[i] < layout->wishes[i]
                                           : -(layout->spare < 0 && layout->heights[i] > 2);
            layout->heights[i] += change;
            layout->spare -= change;
        }
    }
}

void overview_draw(struct dashboard *dashboard, struct area area)
{
    static const enum builtin first[] = {TABLE_CODE, TABLE_EXITS, TABLE_OPCODES, TABLE_TIMERS};
    struct layout layout = {.spare = area.height + (LINES > 30)};
    for (size_t i = 0; i < COUNT_OF(first); i++)
        consider(dashboard, &layout, first[i], area.width);
    consider(dashboard, &layout, TABLE_COUNTERS, area.width);
    for (uint32_t i = BUILTINS; i < dashboard->process->tables.count; i++)
        consider(dashboard, &layout, i, area.width);
    balance(&layout);

    dashboard->overview_count = layout.count;
    dashboard->overview_focus =
        smaller(dashboard->overview_focus, layout.count - (layout.count > 0));
    if (layout.count == 0)
        area_paragraph(&area, STYLE_PLAIN,
                       *dashboard->filter ? "No row matches the filter. Esc clears it."
                                          : "The VM has counted nothing yet.",
                       2);
    for (size_t i = 0; i < layout.count; i++) {
        struct area part = area_take(&area, layout.heights[i]);
        dashboard->drawing_pane = i;
        pane_draw(dashboard, layout.panes[i], &dashboard->results[i], &part,
                  PANE_IN_OVERVIEW | (i == dashboard->overview_focus ? PANE_FOCUSED : 0));
        area_take(&area, LINES > 30);
    }
}
