/* What a drawing offers to the keys and the mouse. Its pointers hold until the next drawing. */
#ifndef TUI_CONTROLS_H
#define TUI_CONTROLS_H

#include "tui/query/grid.h"
#include "tui/screen/widgets/cursor.h"
#include "tui/screen/widgets/paint.h"

/* The state of one list that the user can change. Any of the pointers may be NULL. */
struct handle {
    struct cursor *cursor;
    int *sort;
    bool *is_inverted;
    size_t part; /* which of its view's lists it is */
};

enum hotspot_kind {
    HOTSPOT_KEY,  /* a click presses the key `argument` */
    HOTSPOT_SORT, /* a click sorts the list by the field `argument` */
    HOTSPOT_LINE, /* a click selects the position `argument`, and a second one opens it */
    HOTSPOT_PART  /* a click only goes to the list */
};

/* A stretch of a line that answers the mouse. */
struct hotspot {
    int y, x, end;
    enum hotspot_kind kind;
    size_t argument;
    struct handle list;
};

struct controls {
    struct handle focus;        /* the list that keys act on */
    int sortable[MOST_COLUMNS]; /* its fields on the screen, from the left */
    size_t sortable_count;
    const char *help;  /* for the selected line */
    const char *enter; /* what Enter would open, in a word; NULL if nothing */
    bool can_group, has_source, has_graph;
    bool can_hide_zeros, hides_zeros;
    VECTOR(struct hotspot) hotspots;
};

static inline void controls_clear(struct controls *controls)
{
    *controls = (struct controls){.hotspots = controls->hotspots};
    controls->hotspots.count = 0;
}

/* Makes what a pen has written since `x` answer the mouse. */
static inline void controls_add(struct controls *controls, const struct pen *pen, int x,
                                struct hotspot spot)
{
    spot.y = pen->y;
    spot.x = x;
    spot.end = pen->x;
    PUSH(controls->hotspots) = spot;
}

static inline void controls_add_key(struct controls *controls, const struct pen *pen, int x,
                                    int key)
{
    controls_add(controls, pen, x, (struct hotspot){.kind = HOTSPOT_KEY, .argument = (size_t)key});
}

#endif
