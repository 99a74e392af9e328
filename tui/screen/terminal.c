#include "tui/screen/terminal.h"

#include "tui/base/program.h"
#include "tui/screen/widgets/paint.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { ESCAPE_DELAY_MS = 25 };

/* Opened anew, since polling makes a descriptor non-blocking for all who share it. */
static FILE *open_terminal(const char *mode)
{
    const char *name = ttyname(STDOUT_FILENO);
    FILE *file = name ? fopen(name, mode) : NULL;
    return file ? file : fopen("/dev/tty", mode); /* when output is redirected, or after su */
}

static void leave_curses(void)
{
    if (stdscr && !isendwin())
        endwin();
}

static bool can_move_cursor(void)
{
    const char *move = tigetstr("cup");
    return move && move != (char *)-1;
}

static void close_files(struct terminal *terminal)
{
    if (terminal->screen) {
        leave_curses();
        delscreen(terminal->screen);
    }
    if (terminal->in)
        fclose(terminal->in);
    if (terminal->out)
        fclose(terminal->out);
}

bool terminal_open(struct terminal *terminal, struct events *events)
{
    *terminal = (struct terminal){.in = open_terminal("re"), .out = open_terminal("we")};
    if (!terminal->in || !terminal->out) {
        close_files(terminal);
        return complain(
            "cannot open the terminal; \"jittop report\" and \"jittop run --batch\" need none");
    }
    terminal->screen = newterm(NULL, terminal->out, terminal->in);
    if (!terminal->screen || !can_move_cursor()) {
        close_files(terminal);
        return complain(
            "the terminal type \"%s\" cannot show the dashboard; set TERM, for example to xterm",
            getenv("TERM") ? getenv("TERM") : "");
    }
    atexit(leave_curses);
    /* Until it has once been suspended, ncurses 6.4 makes a write for every move of the cursor. */
    endwin();
    refresh();
    cbreak();
    noecho();
    nonl();
    nodelay(stdscr, true);
    keypad(stdscr, true);
    leaveok(stdscr, true);
    typeahead(-1);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    mouseinterval(0);
    mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
    paint_prepare();
    events_watch(events, &terminal->input, fileno(terminal->in));
    terminal_restore(terminal);
    return true;
}

/* A key that the terminal's description lacks comes as its escape sequence, whose digits and
 * letters must not be taken for commands. */
static bool skip_unknown_sequence(void)
{
    int next = getch();
    if (next != '[') {
        if (next != ERR)
            ungetch(next);
        return false;
    }
    do
        next = getch();
    while (next != ERR && (next < '@' || next > '~'));
    return true;
}

int terminal_key(struct terminal *terminal)
{
    wint_t key;
    int kind = terminal->input.is_ready ? get_wch(&key) : ERR;
    if (kind == OK && key == ESCAPE && skip_unknown_sequence())
        return SPECIAL(KEY_UNDO); /* which nothing is bound to */
    if (kind != ERR)
        return kind == KEY_CODE_YES ? SPECIAL((int)key) : key ? (int)key : ' ';
    /* One that has hung up is for ever readable. */
    if (terminal->input.is_ready && !isatty(fileno(terminal->in)))
        terminal->input.has_failed = true;
    terminal->input.is_ready = false;
    return 0;
}

void terminal_restore(struct terminal *terminal)
{
    struct winsize size;
    if (ioctl(fileno(terminal->out), TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
        resize_term(size.ws_row, size.ws_col);
    reset_prog_mode();
    clearok(curscr, true);
}

void terminal_suspend(struct terminal *terminal, struct events *events)
{
    events_unwatch(&terminal->input);
    events_wait(events, 0); /* the loop lets go of the watch, so that it can be used again */
    leave_curses();
}

void terminal_resume(struct terminal *terminal, struct events *events)
{
    events_watch(events, &terminal->input, fileno(terminal->in));
    terminal_restore(terminal);
}

void terminal_close(struct terminal *terminal)
{
    events_unwatch(&terminal->input);
    close_files(terminal);
    /* Curses would otherwise go on handling Ctrl-Z, with a screen that is gone. */
    if (signal(SIGTSTP, SIG_DFL) == SIG_IGN)
        signal(SIGTSTP, SIG_IGN);
}
