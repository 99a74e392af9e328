/* The full-screen viewer, as commands see it. */
#ifndef TUI_DASHBOARD_H
#define TUI_DASHBOARD_H

#include "tui/base/program.h"
#include "tui/sources/child_output.h"
#include "tui/sources/live.h"
#include "tui/sources/player.h"

struct dashboard;

struct dashboard_setup {
    const char *sort, *filter, *source; /* as the options of those names say, or NULL */
    struct events *events;
    struct live *live;                 /* either this... */
    struct player *player;             /* ...or this */
    struct child_output *child_output; /* under `run`: the command's output */
    uint64_t stream; /* the process to show; 0: choose, or under a plain `jittop` list */
};

/* Says why not and gives NULL if the terminal is of no use. */
struct dashboard *dashboard_open(const struct dashboard_setup *setup);

/* Draws, waits for something to happen, and deals with keys. False once the user has quit. */
bool dashboard_turn(struct dashboard *dashboard);

/* For SIGWINCH and SIGCONT; it ignores others. */
void dashboard_signal(struct dashboard *dashboard, uint32_t signal);

/* Gives the terminal up, or takes it again. While hidden, the dashboard may only be closed. */
void dashboard_hide(struct dashboard *dashboard, bool is_hidden);

void dashboard_command_ended(struct dashboard *dashboard, int status);
void dashboard_close(struct dashboard *dashboard);

/* Opens it, turns it until the user or a signal ends it, and returns the exit status. */
int dashboard_run(const struct dashboard_setup *setup);

#endif
