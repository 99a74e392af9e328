/* Shares the user's terminal between the dashboard and the command. The dashboard steps aside while
 * the command waits for a line, sets the terminal's modes or fills the screen, and in the
 * background. */
#ifndef TUI_CONSOLE_H
#define TUI_CONSOLE_H

#include "tui/screen/dashboard.h"

#include <termios.h>

struct console {
    bool is_open;
    struct events *events;
    struct live *live;
    struct child_output output;
    struct dashboard *dashboard; /* NULL once the user has quit it */
    bool is_hidden;
    uint64_t claimed_until; /* the command keeps the terminal for a moment after it needed it */
    uv_timer_t ticker;      /* nothing announces that the command wants the terminal */

    bool is_relaying; /* keys go to the command */
    struct watch keyboard;
    struct termios usual_modes, relay_modes;
};

/* Opens a terminal for the command, and the dashboard. It stays closed where either cannot be. */
void console_open(struct console *console, struct dashboard_setup setup);

/* Waits for something to happen, and moves keys and output. */
void console_turn(struct console *console, bool is_command_running);

void console_signal(struct console *console, uint32_t signal);

static inline bool console_shows_dashboard(const struct console *console)
{
    return console->dashboard && !console->is_hidden;
}

/* Leaves the terminal as the shell expects it, until the next turn. */
void console_give_back(struct console *console);

void console_close_dashboard(struct console *console);
void console_close(struct console *console);

#endif
