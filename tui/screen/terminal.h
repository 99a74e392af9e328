/* The terminal: taking it, giving it back, and what is typed on it. */
#ifndef TUI_TERMINAL_H
#define TUI_TERMINAL_H

#include "tui/sources/events.h"

/* Without this, curses takes common words such as `move` for macros. */
#define NCURSES_NOMACROS
#include <curses.h>

struct terminal {
    SCREEN *screen;
    FILE *in, *out;
    struct watch input;
};

/* Curses numbers its keys where Unicode has letters, so they are moved past its end. */
#define SPECIAL(key) (0x200000 + (key))
#define CONTROL(letter) ((letter)&0x1f)

enum { ESCAPE = 27, RUBOUT = 127 };

/* Says why not, if it cannot. */
bool terminal_open(struct terminal *terminal, struct events *events);

/* A character, a SPECIAL key, or 0 when no more has been typed. */
int terminal_key(struct terminal *terminal);

/* After a resize or a stop, or when something else has written on it. */
void terminal_restore(struct terminal *terminal);

/* Leaves the terminal and its keys to another program, until terminal_resume. */
void terminal_suspend(struct terminal *terminal, struct events *events);
void terminal_resume(struct terminal *terminal, struct events *events);

void terminal_close(struct terminal *terminal);

#endif
