#include "tui/screen/tabs.h"

#include "tui/screen/views/views.h"

#include <stdlib.h>

static const struct {
    char key;
    const char *name, *short_name;
    struct view *(*open)(void); /* NULL: it shows `table` */
    enum builtin table;
} kinds[TABS] = {
    [TAB_OVERVIEW] = {'1', "Overview", .open = overview_open},
    [TAB_CODE] = {'2', "Code", .table = TABLE_CODE},
    [TAB_EXITS] = {'3', "Exits", .table = TABLE_EXITS},
    [TAB_OPCODES] = {'4', "Opcodes", .table = TABLE_OPCODES},
    [TAB_COUNTERS] = {'5', "Counters", .table = TABLE_COUNTERS},
    [TAB_FINDINGS] = {'6', "Findings", .open = findings_open},
    [TAB_TABLES] = {'7', "Tables", "More", .open = other_tables_open},
    [TAB_PROCESSES] = {'8', "Processes", "Procs", .open = processes_open},
    [TAB_OUTPUT] = {'9', "Output", "Out", .open = output_open},
};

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
        tabs->views[tab] = kinds[tab].open ? kinds[tab].open() : table_open(kinds[tab].table);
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
    return tab == TAB_PROCESSES || scene->stream || !scene_discovers(scene);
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
    while (!is_available(scene, tab));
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

enum tab_size { SIZE_ROOMY, SIZE_TIGHT, SIZE_SHORT, SIZE_KEY, SIZES };

static struct short_text tab_text(const struct tabs *tabs, const struct scene *scene, enum tab tab,
                                  enum tab_size size)
{
    struct short_text formatted;
    const char *name =
        size >= SIZE_SHORT && kinds[tab].short_name ? kinds[tab].short_name : kinds[tab].name;
    bool is_named = size < SIZE_KEY || tab == tabs->current;
    size_t processes = scene->session->processes.count;
    /* Where there are several, their number is worth more than the whole word. */
    if (tab == TAB_PROCESSES && processes > 1 && is_named && size < SIZE_SHORT)
        snprintf(formatted.text, sizeof formatted.text, "%c %s (%zu)", kinds[tab].key, name,
                 processes);
    else
        snprintf(formatted.text, sizeof formatted.text, "%c%s%s", kinds[tab].key,
                 is_named ? " " : "", is_named ? name : "");
    return formatted;
}

static bool tabs_fit(const struct tabs *tabs, const struct scene *scene, enum tab_size size,
                     int room)
{
    int gap = size == SIZE_ROOMY ? 2 : 1;
    for (enum tab tab = 0; tab < TABS; tab++)
        if (is_available(scene, tab))
            room -= width_of(tab_text(tabs, scene, tab, size).text) + gap;
    return room + gap >= 0;
}

void tabs_draw(const struct tabs *tabs, const struct scene *scene, struct controls *controls,
               struct area *area)
{
    struct pen pen = area_pen(area);
    enum tab_size size = SIZE_ROOMY;
    while (size + 1 < SIZES && !tabs_fit(tabs, scene, size, area->width))
        size++;
    for (enum tab tab = 0; tab < TABS; tab++) {
        if (!is_available(scene, tab))
            continue;
        int x = pen.x;
        pen_whole(&pen, tab == tabs->current && !tabs->shows_help ? STYLE_CHOSEN : STYLE_PLAIN,
                  tab_text(tabs, scene, tab, size).text);
        controls_add_key(controls, &pen, x, kinds[tab].key);
        pen_skip_to(&pen, pen.x + (size == SIZE_ROOMY ? 2 : 1), STYLE_PLAIN);
    }
}
