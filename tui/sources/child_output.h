/* The pseudo-terminal that a command has in place of the user's terminal. What the command writes
 * is kept while the dashboard has the screen, and passed on otherwise. */
#ifndef TUI_CHILD_OUTPUT_H
#define TUI_CHILD_OUTPUT_H

#include "tui/sources/events.h"

#include <termios.h>

struct child_output {
    int terminal;      /* the user's */
    int master, slave; /* -1 when closed */
    int peer;          /* the slave again, for asking without blocking */
    struct watch watch;
    tcflag_t usual_modes;
    size_t matched; /* bytes of the sequence that switches screens */
    bool is_on_alternate_screen;

    int kept;      /* a temporary file */
    uint64_t size; /* of what is kept */
    uint64_t printed;
    bool is_passing;
    bool is_full; /* nothing more can be kept, so `held` waits until output is passed on */
    char held[4096];
    size_t held_size;

    char keys[1024]; /* typed, but not yet taken by the pseudo-terminal */
    size_t key_count;
};

/* False, with nothing left open, if it cannot be set up. */
bool child_output_open(struct child_output *output, struct events *events);

/* In the child, before exec: replaces those standard streams that are a terminal. */
void child_output_redirect(const struct child_output *output);

/* Whether the command waits for a line, has changed the modes, or draws on the whole screen. */
bool child_output_is_claimed(const struct child_output *output);

/* Takes some of what is waiting. Returns whether there was any. */
bool child_output_read(struct child_output *output);
void child_output_drain(struct child_output *output);

/* With true it prints what has been kept since the last time, and passes output straight on. */
void child_output_pass(struct child_output *output, bool is_passing);

/* Hands typed keys to the command. Returns whether it can take more. */
bool child_output_relay_keys(struct child_output *output, bool has_keys);

void child_output_resize(const struct child_output *output);
void child_output_close(struct child_output *output);

#endif
