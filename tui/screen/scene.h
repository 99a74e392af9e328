/* What is being watched, and the user's choices that hold in every view. Views only read it. */
#ifndef TUI_SCENE_H
#define TUI_SCENE_H

#include "tui/screen/replay.h"
#include "tui/sources/child_output.h"
#include "tui/sources/live.h"

struct scene {
    struct live *live;                 /* either this... */
    struct replay *replay;             /* ...or this */
    struct child_output *child_output; /* under `run`: the command's output */
    int command_status;                /* under `run`; -1 while the command runs */
    struct session *session;

    uint64_t stream;
    bool is_stream_chosen;         /* by the user; otherwise the scene follows the main process */
    bool is_stream_fixed;          /* by the command line */
    const struct process *process; /* of `stream`, or NULL; scene_update finds it */

    const char *sort;          /* the column that tables are first sorted by, or NULL */
    const char *source_folder; /* or NULL */
    char filter[TEXT_LIMIT];
    bool is_typing; /* into the filter */
    bool is_exact, hides_zero;
    size_t graph_window;
};

/* Whether the viewer searches the machine. Under `run` agents come to it instead. */
static inline bool scene_discovers(const struct scene *scene)
{
    return scene->live && !scene->child_output;
}

/* Finds the process to show. It must be called whenever the session may have changed. */
void scene_update(struct scene *scene);

#endif
