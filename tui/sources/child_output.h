/* Keeps what a command writes to the terminal while the dashboard has it. The command gets a
 * pseudo-terminal, so that it buffers and colours as it always does. */
#ifndef TUI_CHILD_OUTPUT_H
#define TUI_CHILD_OUTPUT_H

#include "tui/sources/events.h"

struct child_output {
    int master, slave; /* -1 when closed */
    struct watch watch;
    int terminal;  /* where the output was meant to go */
    int kept;      /* a temporary file; -1 once output goes straight through */
    uint64_t size; /* of what is kept */
    bool is_full;  /* nothing more can be kept, so `held` waits for child_output_release */
    char held[4096];
    size_t held_size;
};

#define CHILD_OUTPUT_CLOSED                                                                        \
    {                                                                                              \
        .master = -1, .slave = -1, .kept = -1                                                      \
    }

/* False if it cannot be set up. With no terminal among the outputs it just stays empty. */
bool child_output_open(struct child_output *output, struct events *events);

/* In the child, before exec. */
void child_output_redirect(const struct child_output *output);

/* In the parent, once the child has been started. */
void child_output_detach(struct child_output *output);

/* Takes some of what is waiting. Returns whether there was any. */
bool child_output_read(struct child_output *output);

/* Prints what was kept, and from then on passes output through. */
void child_output_release(struct child_output *output);

void child_output_close(struct child_output *output);

#endif
