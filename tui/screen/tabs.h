/* The views that have a key of their own, and those that the user has opened over one of them. */
#ifndef TUI_TABS_H
#define TUI_TABS_H

#include "tui/screen/views/view.h"

enum tab {
    TAB_OVERVIEW,
    TAB_CPU,
    TAB_FLAME,
    TAB_THREADS,
    TAB_CODE,
    TAB_EXITS,
    TAB_OPCODES,
    TAB_COUNTERS,
    TAB_FINDINGS,
    TAB_TABLES,
    TAB_PROCESSES,
    TAB_OUTPUT,
    TABS
};

struct tabs {
    struct view *views[TABS];
    enum tab current;
    VECTOR(struct view *) opened; /* the last is on top */
    struct view *help;
    bool shows_help; /* over everything else */
};

void tabs_open(struct tabs *tabs, enum tab first);
void tabs_close(struct tabs *tabs);

/* The view that is on the screen. */
struct view *tabs_top(const struct tabs *tabs);

/* Whether something lies over the current tab. */
static inline bool tabs_are_covered(const struct tabs *tabs)
{
    return tabs->shows_help || tabs->opened.count > 0;
}

/* The tab that has this key, which must be one of theirs. */
enum tab tab_of_key(int key);

/* Goes to a tab, if it is available, and closes what was opened. */
void tabs_show(struct tabs *tabs, const struct scene *scene, enum tab tab);

/* Passes over the tabs that have nothing to show. */
void tabs_show_neighbour(struct tabs *tabs, const struct scene *scene, int direction);

/* Takes over a view and lays it on top. NULL does nothing. */
void tabs_push(struct tabs *tabs, struct view *view);

/* Closes the view on top. Returns false if that is the tab's own. */
bool tabs_pop(struct tabs *tabs);

/* Lets the columns on the screen become narrower again. */
void tabs_forget(struct tabs *tabs);

/* Draws the names of those that have something to show, and takes their lines from the area. */
void tabs_draw(const struct tabs *tabs, const struct scene *scene, struct controls *controls,
               struct area *area);

#endif
