/* The hot spots, as the first screen lists them. */
#ifndef TUI_SPOT_LIST_H
#define TUI_SPOT_LIST_H

#include "tui/screen/widgets/pane_draw.h"

struct spot_list {
    struct cursor cursor;
    struct hot_spots spots;
    size_t count; /* of those that are listed */
    int widths[3];
    char *help; /* for the selected one */
};

/* It lists the lines that wait only if the process is blocked, so that all shares are of one whole.
 */
void spot_list_build(struct spot_list *list, const struct scene *scene);

/* Takes the lines that it uses from the area. */
void spot_list_draw(struct spot_list *list, const struct scene *scene, struct controls *controls,
                    struct area *area, struct pane_look look);

/* The selected one, as last drawn. */
static inline const struct hot_spot *spot_list_selection(const struct spot_list *list)
{
    return &list->spots.ranked.items[list->cursor.position];
}

void spot_list_forget(struct spot_list *list);

#endif
