/* A table on the screen, and how the user has asked to see it. */
#ifndef TUI_PANE_H
#define TUI_PANE_H

#include "tui/query/query.h"
#include "tui/screen/scene.h"
#include "tui/screen/widgets/controls.h"

struct pane {
    bool is_set_up;
    bool is_grouped_by_user;
    uint64_t stream; /* whose rows the cursor is among */
    struct query query;
    struct cursor cursor;
    int widths[FIELD_TREND]; /* the widest yet, so that columns hold still */
    struct result result;
};

/* A pane for each table of a process, by the table's index. */
typedef VECTOR(struct pane) pane_vector;

/* Runs the pane's query on a table of the scene's process, with the scene's filter. A pane that is
 * not set up yet starts with the table's usual query. */
void pane_build(struct pane *pane, const struct scene *scene, uint32_t table);

/* How many lines it takes to show all that was built. */
int pane_height(const struct pane *pane, int width);

struct pane_look {
    bool is_focused;
    bool is_brief; /* it shows the top of the table, and no details */
    size_t part;   /* its number within the view */
};

/* Draws what was built, and takes the lines that it uses from the area. */
void pane_draw(struct pane *pane, const struct scene *scene, struct controls *controls,
               struct area *area, struct pane_look look);

/* Groups by the next label that the VM gives. */
void pane_regroup(struct pane *pane, const struct scene *scene);

/* Frees the result, and lets the columns become narrower again. */
void pane_forget(struct pane *pane);

#endif
