#include "tui/commands/run/console.h"

#include <string.h>
#include <unistd.h>

enum { TICK_MS = 100 };

#define CLAIM (750 * MILLISECOND)

static void on_tick(uv_timer_t *ticker)
{
    uv_stop(ticker->loop);
}

static void do_nothing(int signal)
{
    (void)signal;
}

void console_open(struct console *console, struct dashboard_setup setup)
{
    if (!child_output_open(&console->output, setup.events))
        return;
    /* Curses leaves Ctrl-Z to us only if the signal has a handler. */
    if (signal(SIGTSTP, do_nothing) == SIG_IGN)
        signal(SIGTSTP, SIG_IGN);
    setup.child_output = &console->output;
    if (!(console->dashboard = dashboard_open(&setup))) {
        child_output_close(&console->output);
        return;
    }
    console->is_open = true;
    console->events = setup.events;
    console->live = setup.live;
    uv_timer_init(&setup.events->loop, &console->ticker);
    uv_timer_start(&console->ticker, on_tick, TICK_MS, TICK_MS);
    events_watch(setup.events, &console->keyboard, console->output.terminal);
    events_mute(&console->keyboard, true);
}

/* The command's terminal edits and echoes lines. Ours still turns keys into signals, since a script
 * that has started us must get Ctrl-C too. */
static void relay_keys(struct console *console)
{
    int terminal = console->output.terminal;
    struct termios theirs, modes;
    if (tcgetattr(console->output.master, &theirs) != 0 ||
        (!console->is_relaying && tcgetattr(terminal, &console->usual_modes) != 0))
        return;
    modes = console->usual_modes;
    memcpy(modes.c_cc, theirs.c_cc, sizeof modes.c_cc);
    cfmakeraw(&modes);
    modes.c_lflag |= theirs.c_lflag & ISIG;
    modes.c_oflag = theirs.c_oflag;
    const struct termios *set = &console->relay_modes;
    if (!console->is_relaying || modes.c_lflag != set->c_lflag || modes.c_oflag != set->c_oflag ||
        memcmp(modes.c_cc, set->c_cc, sizeof modes.c_cc) != 0)
        tcsetattr(terminal, TCSADRAIN, &modes);
    console->relay_modes = modes;
    console->is_relaying = true;
    events_mute(&console->keyboard,
                !child_output_relay_keys(&console->output, console->keyboard.is_ready));
    console->keyboard.is_ready = false;
}

static void stop_relaying(struct console *console)
{
    if (!console->is_relaying)
        return;
    events_mute(&console->keyboard, true);
    tcsetattr(console->output.terminal, TCSADRAIN, &console->usual_modes);
    console->is_relaying = false;
}

static void hide_dashboard(struct console *console, bool is_hidden)
{
    if (console->dashboard && console->is_hidden != is_hidden)
        dashboard_hide(console->dashboard, is_hidden);
    console->is_hidden = is_hidden;
}

static void choose_owner(struct console *console, bool is_command_running)
{
    pid_t foreground = tcgetpgrp(console->output.terminal);
    bool is_ours = foreground < 0 || foreground == getpgrp();
    if (console->dashboard && is_command_running && child_output_is_claimed(&console->output))
        console->claimed_until = clock_now() + CLAIM;
    bool is_commands =
        is_command_running && (!console->dashboard || clock_now() < console->claimed_until);
    if (!is_ours || !is_commands)
        stop_relaying(console);
    hide_dashboard(console, !is_ours || is_commands);
    if (is_ours && is_commands)
        relay_keys(console);
    child_output_pass(&console->output, !console_shows_dashboard(console));
}

void console_turn(struct console *console, bool is_command_running)
{
    if (!console_shows_dashboard(console))
        events_wait(console->events, NEVER);
    else if (!dashboard_turn(console->dashboard) || console->output.is_full)
        console_close_dashboard(console);
    if (console->dashboard && !isatty(console->output.terminal))
        console_close_dashboard(console); /* The terminal has hung up. */
    choose_owner(console, is_command_running);
    if (console->output.watch.is_ready)
        child_output_read(&console->output);
}

void console_signal(struct console *console, uint32_t signal)
{
    if (console->is_open && (signal == SIGWINCH || signal == SIGCONT))
        child_output_resize(&console->output);
    if (console_shows_dashboard(console))
        dashboard_signal(console->dashboard, signal);
}

void console_give_back(struct console *console)
{
    if (!console->is_open)
        return;
    hide_dashboard(console, true);
    child_output_pass(&console->output, true);
    child_output_drain(&console->output);
    stop_relaying(console);
}

void console_close_dashboard(struct console *console)
{
    if (!console->dashboard)
        return;
    dashboard_close(console->dashboard);
    console->dashboard = NULL;
    live_pause(console->live, false);
    child_output_pass(&console->output, true);
}

void console_close(struct console *console)
{
    if (!console->is_open)
        return;
    console_close_dashboard(console);
    console_give_back(console);
    events_unwatch(&console->keyboard);
    uv_close((uv_handle_t *)&console->ticker, NULL);
    child_output_close(&console->output);
    console->is_open = false;
}
