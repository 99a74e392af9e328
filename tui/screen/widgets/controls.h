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

enum click_kind {
    CLICK_KEY,  /* a click presses the key `argument` */
    CLICK_SORT, /* a click sorts the list by the field `argument` */
    CLICK_LINE, /* a click selects the position `argument`, and a second one opens it */
    CLICK_PART  /* a click only goes to the list */
};

/* A stretch of a line that answers the mouse. */
struct click_target {
    int y, x, end;
    enum click_kind kind;
    size_t argument;
    struct handle list;
};

/* A key that only one view has, for the footer. */
struct hint {
    char key;
    const char *meaning;
};

struct controls {
    struct handle focus;        /* the list that keys act on */
    int sortable[MOST_COLUMNS]; /* its fields on the screen, from the left */
    size_t sortable_count;
    const char *help;  /* for the selected line */
    const char *enter; /* what Enter would open, in a word; NULL if nothing */
    bool can_group, has_source, has_graph;
    bool can_hide_zeros, hides_zeros;
    struct hint hints[6];
    size_t hint_count;
    VECTOR(struct click_target) targets;
};

static inline void controls_clear(struct controls *controls)
{
    *controls = (struct controls){.targets = controls->targets};
    controls->targets.count = 0;
}

static inline void controls_add_hint(struct controls *controls, char key, const char *meaning)
{
    controls->hints[controls->hint_count++] = (struct hint){key, meaning};
}

/* Makes what a pen has written since `x` answer the mouse. */
static inline void controls_add(struct controls *controls, const struct pen *pen, int x,
                                struct click_target target)
{
    target.y = pen->y;
    target.x = x;
    target.end = pen->x;
    PUSH(controls->targets) = target;
}

static inline void controls_add_key(struct controls *controls, const struct pen *pen, int x,
                                    int key)
{
    controls_add(controls, pen, x,
                 (struct click_target){.kind = CLICK_KEY, .argument = (size_t)key});
}

#endif
