/* Draws a flame graph with its root at the top. A box tells its tier by its colour, or without
 * colour by what fills it. */
#ifndef TUI_FLAME_DRAW_H
#define TUI_FLAME_DRAW_H

#include "tui/query/stacks/exits.h"
#include "tui/query/stacks/flame.h"
#include "tui/screen/widgets/controls.h"

struct flame_picture {
    const struct process *process;
    const struct flame *flame;
    const struct function_exits *exits; /* or NULL */
    const char *highlight;              /* or NULL */
    uint32_t selected;                  /* a box */
    size_t top;                         /* the depth on the first line */
};

/* Whether a box is at least one cell wide. */
bool flame_box_is_visible(const struct flame *flame, uint32_t box, int width);

/* A click on a box chooses the part of its number. */
void flame_draw(const struct flame_picture *picture, struct controls *controls, struct area area);

void flame_draw_legend(const struct flame_picture *picture, struct pen pen);

#endif
