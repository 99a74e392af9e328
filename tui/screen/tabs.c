#include "tui/screen/tabs.h"

#include "tui/screen/views/views.h"

#include <stdlib.h>

static const struct stand_in time_by_opcode = {
    TABLE_CPU, CPU_OPCODE, CPU_STATE, "interpreted",
    "The interpreter's share of CPU time, by opcode. This VM counts no executions."};

static const struct {
    char key;
    const char *name;
    struct view *(*open)(void); /* NULL: it shows `table` */
    enum builtin table;
    const struct stand_in *stand_in;
} kinds[TABS] = {
    [TAB_OVERVIEW] = {'1', "Overview", .open = overview_open},
    [TAB_CPU] = {'c', "CPU", .open = cpu_open},
    [TAB_FLAME] = {'f', "Flame", .open = flame_open},
    [TAB_THREADS] = {'t', "Threads", .open = threads_open},
    [TAB_CODE] = {'2', "Code", .table = TABLE_CODE},
    [TAB_EXITS] = {'3', "Exits", .table = TABLE_EXITS},
    [TAB_OPCODES] = {'4', "Opcodes", .table = TABLE_OPCODES, .stand_in = &time_by_opcode},
    [TAB_COUNTERS] = {'5', "Counters", .table = TABLE_COUNTERS},
    [TAB_FINDINGS] = {'6', "Findings", .open = findings_open},
    [TAB_TABLES] = {'7', "Tables", .open = other_tables_open},
    [TAB_PROCESSES] = {'8', "Processes", .open = processes_open},
    [TAB_OUTPUT] = {'9', "Output", .open = output_open},
};

enum tab tab_of_key(int key)
{
    enum tab tab = 0;
    while (tab + 1 < TABS && kinds[tab].key != key)
        tab++;
    return tab;
}

static void forget(struct view *view)
{
    if (view->ops->forget)
        view->ops->forget(view);
}

static void destroy(struct view *view)
{
    forget(view);
    if (view->ops->close)
        view->ops->close(view);
    free(view);
}

void tabs_open(struct tabs *tabs, enum tab first)
{
    *tabs = (struct tabs){.current = first, .help = help_open()};
    for (enum tab tab = 0; tab < TABS; tab++)
        tabs->views[tab] =
            kinds[tab].open ? kinds[tab].open() : table_open(kinds[tab].table, kinds[tab].stand_in);
}

void tabs_close(struct tabs *tabs)
{
    while (tabs_pop(tabs))
        continue;
    for (enum tab tab = 0; tab < TABS; tab++)
        destroy(tabs->views[tab]);
    destroy(tabs->help);
    free(tabs->opened.items);
}

struct view *tabs_top(const struct tabs *tabs)
{
    if (tabs->shows_help)
        return tabs->help;
    return tabs->opened.count ? tabs->opened.items[tabs->opened.count - 1]
                              : tabs->views[tabs->current];
}

static bool is_available(const struct scene *scene, enum tab tab)
{
    if (tab == TAB_OUTPUT)
        return scene->child_output != NULL;
    return tab == TAB_PROCESSES || scene->chosen || !scene->discovers;
}

/* A tab without content is left out of the row, but its key still opens it, and it says why. */
static bool is_listed(const struct tabs *tabs, const struct scene *scene, enum tab tab)
{
    const struct view *view = tabs->views[tab];
    if (tab == tabs->current || !is_available(scene, tab))
        return tab == tabs->current;
    if (view->ops->needs_process && !scene_has_sample(scene))
        return tab == TAB_OVERVIEW;
    return !view->ops->is_empty || !view->ops->is_empty(view, scene);
}

void tabs_show(struct tabs *tabs, const struct scene *scene, enum tab tab)
{
    if (!is_available(scene, tab))
        return;
    while (tabs_pop(tabs))
        continue;
    tabs_forget(tabs);
    tabs->current = tab;
}

void tabs_show_neighbour(struct tabs *tabs, const struct scene *scene, int direction)
{
    enum tab tab = tabs->current;
    do
        tab = (tab + (direction < 0 ? TABS - 1 : 1)) % TABS;
    while (!is_listed(tabs, scene, tab));
    tabs_show(tabs, scene, tab);
}

void tabs_push(struct tabs *tabs, struct view *view)
{
    if (!view)
        return;
    tabs_forget(tabs);
    PUSH(tabs->opened) = view;
}

bool tabs_pop(struct tabs *tabs)
{
    if (!tabs_are_covered(tabs))
        return false;
    if (tabs->shows_help)
        tabs->shows_help = false;
    else
        destroy(tabs->opened.items[--tabs->opened.count]);
    return true;
}

void tabs_forget(struct tabs *tabs)
{
    forget(tabs_top(tabs));
}

/* The layouts of the names, from the best. */
static const struct row_layout {
    int gap, lines;
    bool has_names; /* otherwise only the current tab has, and the others only their keys */
} layouts[] = {{2, 1, true}, {1, 1, true}, {2, 2, true}, {1, 1, false}};

static struct short_text tab_text(const struct tabs *tabs, enum tab tab, struct row_layout layout)
{
    struct short_text text;
    bool is_named = layout.has_names || tab == tabs->current;
    snprintf(text.text, sizeof text.text, "%c%s%s", kinds[tab].key, is_named ? " " : "",
             is_named ? kinds[tab].name : "");
    return text;
}

static bool layout_fits(const struct tabs *tabs, const bool *listed, struct row_layout layout,
                        struct area area)
{
    enum { LEAST_FOR_TWO_LINES = 16 };
    int lines = 1, x = 0;
    for (enum tab tab = 0; tab < TABS; tab++) {
        int width = listed[tab] ? width_of(tab_text(tabs, tab, layout).text) : 0;
        bool wraps = width > 0 && x + width > area.width;
        lines += wraps;
        x = (wraps ? 0 : x) + (width > 0 ? width + layout.gap : 0);
    }
    return lines <= (area.height >= LEAST_FOR_TWO_LINES ? layout.lines : 1);
}

void tabs_draw(const struct tabs *tabs, const struct scene *scene, struct controls *controls,
               struct area *area)
{
    bool listed[TABS];
    const struct row_layout *layout = layouts;
    for (enum tab tab = 0; tab < TABS; tab++)
        listed[tab] = is_listed(tabs, scene, tab);
    while (layout + 1 < layouts + COUNT_OF(layouts) && !layout_fits(tabs, listed, *layout, *area))
        layout++;
    struct pen pen = area_pen(area);
    for (enum tab tab = 0; tab < TABS; tab++) {
        struct short_text text = tab_text(tabs, tab, *layout);
        if (!listed[tab])
            continue;
        if (layout->lines > 1 && width_of(text.text) > pen.end - pen.x)
            pen = area_pen(area);
        int x = pen.x;
        pen_whole(&pen, tab == tabs->current && !tabs->shows_help ? STYLE_CHOSEN : STYLE_PLAIN,
                  text.text);
        controls_add_key(controls, &pen, x, kinds[tab].key);
        pen_skip_to(&pen, pen.x + layout->gap, STYLE_PLAIN);
    }
}
