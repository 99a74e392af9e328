/* Keeps what a command writes to the terminal while the dashboard has it. The command gets a
 * pseudo-terminal, so that it buffers and colours as it always does. */
#ifndef TUI_CAPTURE_H
#define TUI_CAPTURE_H

#include "tui/sources/events.h"

struct capture {
    int master, slave; /* -1 when closed */
    struct watch watch;
    int terminal;  /* where the output was meant to go */
    int kept;      /* a temporary file; -1 once output goes straight through */
    uint64_t size; /* of what is kept */
    bool is_full;  /* nothing more can be kept, so `held` waits for capture_release */
    char held[4096];
    size_t held_size;
};

#define CAPTURE_CLOSED                                                                             \
    {                                                                                              \
        .master = -1, .slave = -1, .kept = -1                                                      \
    }

/* False if it cannot be set up. With no terminal among the outputs it just stays empty. */
bool capture_open(struct capture *capture, struct events *events);

/* In the child, before exec. */
void capture_redirect(const struct capture *capture);

/* In the parent, once the child has been started. */
void capture_detach(struct capture *capture);

/* Takes some of what is waiting. Returns whether there was any. */
bool capture_read(struct capture *capture);

/* Prints what was kept, and from then on passes output through. */
void capture_release(struct capture *capture);

void capture_close(struct capture *capture);

#endif
