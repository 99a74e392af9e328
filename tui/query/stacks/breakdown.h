/* Time divided among functions, packages, classes, files or threads, without and with callees. A
 * part counts a sample once, however often it is on the stack. */
#ifndef TUI_BREAKDOWN_H
#define TUI_BREAKDOWN_H

#include "tui/query/stacks/profile.h"

enum division {
    BY_FUNCTION,
    BY_PACKAGE,
    BY_CLASS,
    BY_FILE,
    BY_THREAD,
    BY_LINE,
    BY_CALLER, /* the lines that call `function` */
    BY_CALLEE, /* the functions that it calls */
    BY_ITSELF  /* one part: that function */
};

struct breakdown_query {
    struct time_choice time;
    enum division division;
    uint32_t function; /* for the last three, and unless 0 for lines */
};

struct part {
    uint32_t key;   /* stays the same from one breakdown to the next */
    uint32_t stack; /* the costliest stack that ends in it; 0 for a thread */
    double own;     /* with the builtins and the VM's helpers that it calls, as in jittop.cpu */
    double total;
    double interpreted; /* of `own` */
    double in_helpers;  /* of `own`: in builtins, the VM and the kernel */
};

struct breakdown {
    struct breakdown_query query;
    VECTOR(struct part) parts; /* in no order */
    double whole;
    uint32_t *part_of_row; /* by row of the table: the part whose own time it is plus one, or 0 */
};

struct breakdown breakdown_of(const struct process *process, struct breakdown_query query);
void breakdown_free(struct breakdown *breakdown);

/* The key that a function has in a division from BY_FUNCTION to BY_FILE. */
uint32_t division_key(const struct process *process, enum division division, uint32_t function);

/* The number of the text that names a package, class, file or thread; 0 if it has none. */
uint32_t part_text(const struct part *part);

/* The name of a package, class, file or thread, or else of the part's function. */
const char *part_name(const struct process *process, enum division division,
                      const struct part *part);

#endif
