/* The row of views, and the row of keys. */
#include "tui/screen/header.h"

enum tab_size { TAB_ROOMY, TAB_TIGHT, TAB_SHORT, TAB_NUMBER, TAB_SIZES };

static struct short_text tab_text(const struct dashboard *dashboard, enum view_id view,
                                  enum tab_size size)
{
    struct short_text formatted;
    const char *name =
        size >= TAB_SHORT && views[view].short_name ? views[view].short_name : views[view].name;
    bool is_named = size < TAB_NUMBER || view == dashboard->view;
    size_t processes = dashboard->session->processes.count;
    /* Where there are several, their number is worth more than the whole word. */
    if (view == VIEW_PROCESSES && processes > 1 && is_named && size < TAB_SHORT)
        snprintf(formatted.text, sizeof formatted.text, "%u %s (%zu)", view + 1, name, processes);
    else
        snprintf(formatted.text, sizeof formatted.text, "%u%s%s", view + 1, is_named ? " " : "",
                 is_named ? name : "");
    return formatted;
}

static bool tabs_fit(const struct dashboard *dashboard, enum tab_size size, int room)
{
    int gap = size == TAB_ROOMY ? 2 : 1;
    for (enum view_id view = 0; view < VIEWS; view++)
        if (view_is_available(dashboard, view))
            room -= width_of(tab_text(dashboard, view, size).text) + gap;
    return room + gap >= 0;
}

void tabs_draw(struct dashboard *dashboard, struct pen pen)
{
    enum tab_size size = TAB_ROOMY;
    while (size + 1 < TAB_SIZES && !tabs_fit(dashboard, size, pen.end - pen.x))
        size++;
    for (enum view_id view = 0; view < VIEWS; view++) {
        if (!view_is_available(dashboard, view))
            continue;
        int x = pen.x;
        pen_whole(&pen,
                  view == dashboard->view && !dashboard->shows_help ? STYLE_CHOSEN : STYLE_PLAIN,
                  tab_text(dashboard, view, size).text);
        hotspot_add(dashboard, &pen, x, SPOT_KEY, '1' + view);
        pen_skip_to(&pen, pen.x + (size == TAB_ROOMY ? 2 : 1), STYLE_PLAIN);
    }
}

static void draw_hint(struct dashboard *dashboard, struct pen *pen, int key, const char *name,
                      const char *meaning)
{
    int x = pen->x;
    if (pen->end - x < width_of(name) + 1 + width_of(meaning))
        return;
    pen_text(pen, STYLE_STRONG, name);
    pen_format(pen, STYLE_FAINT, " %s", meaning);
    hotspot_add(dashboard, pen, x, SPOT_KEY, (size_t)key);
    pen_skip_to(pen, pen->x + 2, STYLE_PLAIN);
}

static void draw_position(const struct dashboard *dashboard, struct pen *pen)
{
    const struct cursor *cursor = dashboard->focus.cursor;
    char text[160];
    if (!cursor || !dashboard->focus.sort || (int)cursor->count <= cursor->height)
        return;
    snprintf(text, sizeof text, "  %s/%s",
             format_quantity(quantity_whole((wide)cursor->position + 1, UNIT_COUNT), true).text,
             format_quantity(quantity_whole((wide)cursor->count, UNIT_COUNT), true).text);
    struct pen right = *pen;
    pen_skip_to(&right, pen->end - width_of(text), STYLE_PLAIN);
    pen->end = right.x;
    pen_whole(&right, STYLE_FAINT, text);
}

void footer_draw(struct dashboard *dashboard, struct pen pen)
{
    const struct pane *pane = dashboard->focus.pane;
    bool can_group = pane && pane->query.table == TABLE_EXITS && pane->query.scope == NO_LABEL;
    bool is_replay = dashboard->setup.player != NULL, has_list = dashboard->focus.sort != NULL;
    const struct {
        bool applies;
        int key;
        const char *name, *meaning;
    } hints[] = {
        {true, 'q', "q", "quit"},
        {true, '?', "?", "help"},
        {dashboard->depth > 0 || dashboard->shows_help, ESCAPE, "Esc", "back"},
        {is_replay && (dashboard->view != VIEW_TABLES || dashboard->depth > 0), SPECIAL(KEY_RIGHT),
         symbol("←→", "<- ->"), "seek"},
        {dashboard->process != NULL, 'r', "r", "reset"},
        {has_list, 's', "s", "sort"},
        {has_list && !*dashboard->filter, '/', "/", "filter"},
        {has_list, '\r', "Enter", pane ? "details" : "attach"},
        {can_group, 'b', "b", "group"},
        {true, 'p', "p", "pause"},
        {is_replay, '+', "+-", "speed"},
        {dashboard->depth > 0, 'w', "w", "time span"},
        {pane != NULL, 'z', "z", dashboard->hides_zero ? "show zeros" : "hide zeros"},
        {has_list, 'e', "e", dashboard->is_exact ? "scaled" : "exact"},
    };
    draw_position(dashboard, &pen);
    if (dashboard->is_typing || *dashboard->filter) {
        pen_format(&pen, STYLE_NOTICE, "Filter: %s", dashboard->filter);
        pen_text(&pen, dashboard->is_typing ? STYLE_CHOSEN : STYLE_PLAIN, " ");
        pen_skip_to(&pen, pen.x + 1, STYLE_PLAIN);
    }
    if (dashboard->is_typing)
        pen_whole(&pen, STYLE_FAINT, " Enter keeps it, Esc clears it");
    for (size_t i = 0; !dashboard->is_typing && i < COUNT_OF(hints); i++)
        if (hints[i].applies)
            draw_hint(dashboard, &pen, hints[i].key, hints[i].name, hints[i].meaning);
}
