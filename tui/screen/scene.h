/* What is being watched, and the user's choices that hold in every view. Views only read it. */
#ifndef TUI_SCENE_H
#define TUI_SCENE_H

#include "tui/query/stacks/hot_spots.h"
#include "tui/screen/family_sum.h"
#include "tui/screen/replay.h"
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

/* What a process had when its hot spots were last ranked. */
struct ranked_at {
    uint64_t stream, since;
    size_t stack_count;
    double cpu;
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
    struct family_sum family;
    const struct process *process; /* the one shown, which may be the server's sum; or NULL */
    struct hot_spots top;          /* its first hot spot, if it has a sample */
    struct ranked_at ranked;
    struct map seen_notes;
    uint64_t last_note_time;
};

/* What the selected line of a view is about. Any of it may be absent. */
struct selection {
    const char *function;
    struct place place;
};

static inline struct selection selection_of_stack(const struct process *process, uint32_t stack)
{
    return (struct selection){stack ? stack_function(process, stack)->name : NULL,
                              stack_place(process, stack)};
}

static inline struct selection selection_of_row(const struct process *process,
                                                const struct table *table, const struct row *row)
{
    return (struct selection){row_label(process, row, (size_t)table_label(table, "function")),
                              row_place(process, table, row)};
}

static inline struct selection selection_of_finding(const struct finding *finding)
{
    return (struct selection){finding->function, {finding->file, finding->line}};
}

/* It must be called whenever the session or the choice of process may have changed. */
void scene_update(struct scene *scene);

static inline bool scene_has_sample(const struct scene *scene)
{
    return scene->process && scene->process->sample_count > 0;
}

static inline bool scene_shows_sum(const struct scene *scene)
{
    return scene->process && scene->process == scene->family.process;
}

/* The finding that heads the screen, or NULL. Without one it is the hot spot, which is NULL for a
 * process that does next to nothing. */
const struct finding *scene_finding(const struct scene *scene);
const struct hot_spot *scene_hot_spot(const struct scene *scene);

/* Whether one of the process's notes came a moment ago. Only then do notes get room on the first
 * screen. */
bool scene_has_new_note(const struct scene *scene);

void scene_free(struct scene *scene);

#endif
