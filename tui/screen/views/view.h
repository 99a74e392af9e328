/* A view fills the middle of the screen. Each is one file, and keeps its state to itself: the
 * state is a struct that begins with a `struct view`, and is reached through these operations. */
#ifndef TUI_VIEW_H
#define TUI_VIEW_H

#include "tui/model/names.h"
#include "tui/screen/scene.h"
#include "tui/screen/widgets/controls.h"

struct view {
    const struct view_ops *ops;
};

/* What Enter asks for. Any of it may be absent. */
struct request {
    struct view *open; /* to lay over the present view, until Esc */
    bool lists_processes;
    uint64_t choose; /* the stream of a process to show from now on... */
    bool is_alone;   /* ...without the rest of its server */
};

/* Only `draw` is required. The others act on what was last drawn. */
struct view_ops {
    bool needs_process;        /* it is drawn only while the scene has a process with a sample */
    bool uses_arrows;          /* it takes Left and Right, so they do not seek in a replay */
    const char *steps_through; /* what `step` goes through, in a word */

    void (*draw)(struct view *view, const struct scene *scene, struct controls *controls,
                 struct area area);

    /* Whether it would have nothing to show, in which case its tab is left out. */
    bool (*is_empty)(const struct view *view, const struct scene *scene);

    /* Gets each key first, and returns whether it has taken it. */
    bool (*obey)(struct view *view, const struct scene *scene, int key);

    struct request (*enter)(struct view *view, const struct scene *scene);

    /* The key v opens the source at the selection's place. In the source it goes to the next. */
    struct selection (*selection)(const struct view *view, const struct scene *scene);
    void (*next_place)(struct view *view, const struct scene *scene);

    /* Moves the selection. Without this, the cursor in focus moves. */
    void (*move)(struct view *view, long lines);

    /* For a view with several lists: goes to one by its number, or to the next or previous. */
    void (*choose_part)(struct view *view, size_t part);
    void (*step)(struct view *view, const struct scene *scene, int direction);

    /* Groups the rows by the next label. */
    void (*regroup)(struct view *view, const struct scene *scene);

    /* Forgets what the next drawing can work out again, such as results and columns' widths. */
    void (*forget)(struct view *view);

    /* Frees what `forget` leaves, but for the view itself. */
    void (*close)(struct view *view);
};

#endif
