/* What is being watched, and the user's choices that hold in every view. Views only read it. */
#ifndef TUI_SCENE_H
#define TUI_SCENE_H

#include "tui/screen/replay.h"
#include "tui/screen/server.h"
#include "tui/sources/child_output.h"
#include "tui/sources/live.h"
#include "tui/sources/source_file.h"

enum zeros { ZEROS_UNLESS_MANY, ZEROS_SHOWN, ZEROS_HIDDEN };

/* The user's choices of how rows are shown. */
struct settings {
    const char *sort; /* the column that tables are first sorted by, or NULL */
    char filter[TEXT_LIMIT];
    bool is_typing; /* into the filter */
    bool is_exact;
    enum zeros zeros;
    size_t graph_window;
};

struct scene {
    struct live *live;                 /* either this... */
    struct replay *replay;             /* ...or this */
    struct child_output *child_output; /* under `run`: the command's output */
    int command_status;                /* under `run`; -1 while the command runs */
    bool discovers; /* the session has every JIT of the machine, and the user picks among them */
    struct session *session;
    struct source_finder *sources;

    uint64_t chosen; /* the stream of the process that the user picked, or 0 */
    bool is_alone;   /* the user wants it without the rest of its server */
    struct settings settings;

    /* scene_update works these out. */
    struct server server;
    const struct process *process; /* the one shown, which may be the server's sum; or NULL */
    struct map seen_notes;
    uint64_t last_note_time;
};

/* It must be called whenever the session or the choice of process may have changed. */
void scene_update(struct scene *scene);

static inline bool scene_has_sample(const struct scene *scene)
{
    return scene->process && scene->process->sample_count > 0;
}

static inline bool scene_shows_server(const struct scene *scene)
{
    return scene->process && scene->process == scene->server.process;
}

/* Whether one of the process's notes came a moment ago. Only then do notes get room on the first
 * screen. */
bool scene_has_new_note(const struct scene *scene);

void scene_free(struct scene *scene);

#endif
