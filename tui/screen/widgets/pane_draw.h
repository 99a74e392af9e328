/* Puts a pane that has been built on the screen: its columns, its charts and its remarks. */
#ifndef TUI_PANE_DRAW_H
#define TUI_PANE_DRAW_H

#include "tui/screen/widgets/controls.h"
#include "tui/screen/widgets/pane.h"

struct pane_look {
    bool is_focused;
    bool hides_selection;
    bool is_brief; /* it shows the top of the table, and no details */
    size_t part;   /* its number within the view */
};

/* How many lines it takes to show all of a brief pane. */
int pane_height(const struct pane *pane, const struct scene *scene, int width);

/* Takes the lines that it uses from the area. */
void pane_draw(struct pane *pane, const struct scene *scene, struct controls *controls,
               struct area *area, struct pane_look look);

#endif
