/* The boxes of a flame graph. Only those that are wide enough to see are worked out, so the cost
 * follows the picture and not the number of stacks. */
#ifndef TUI_FLAME_H
#define TUI_FLAME_H

#include "tui/query/stacks/profile.h"

struct flame_query {
    struct time_choice time;
    bool is_inverted;     /* it grows from the innermost frames to their callers */
    bool folds_libraries; /* a run of frames in one package is one box */
    double least_share;   /* of the box that is zoomed to; narrower ones are left out */
    const uint32_t *zoom; /* the keys of the boxes that lead to that one, without the root */
    size_t zoom_depth;
    const char *sought; /* a text to look for in functions, or NULL */
};

struct flame_box {
    uint32_t key;   /* tells it from its siblings, and stays the same from one graph to the next */
    uint32_t stack; /* the costliest of its stacks, which gives it a function, a line and a tier */
    uint32_t parent, depth;
    uint32_t first_child, child_count; /* the children follow one another, the widest first */
    double time;
    double start;    /* from the left edge of the root, in time */
    bool is_package; /* it stands for a folded library */
};

/* The first box is the root, which has all the time and no stack. A box comes after its parent. */
struct flame {
    VECTOR(struct flame_box) boxes;
    uint32_t zoomed; /* the last box on the way of `zoom` that there is */
    double matched;  /* the time of the stacks that have what is sought, however narrow */
};

struct flame flame_of(const struct process *process, const struct flame_query *query);

/* What to write in a box: a function's short name, a package, or "all". */
const char *flame_box_name(const struct process *process, const struct flame_box *box);

void flame_free(struct flame *flame);

#endif
