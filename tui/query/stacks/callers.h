/* Which of the user's own lines bring the time of some stacks. */
#ifndef TUI_CALLERS_H
#define TUI_CALLERS_H

#include "tui/query/stacks/profile.h"

struct weighted_stack {
    uint32_t stack;
    double time;
};

typedef VECTOR(struct weighted_stack) weighted_stacks;

enum { LONGEST_VIA = 8 };

/* The costliest path of own callers, nearest first. Each stack ends at the line of a call. */
struct via {
    uint32_t stacks[LONGEST_VIA];
    size_t count;
};

/* These follow the callers of these stacks' innermost frames, and use the list up. A function is
 * named once, however often it recurs. */
struct via via_within(const struct process *process, weighted_stacks *list, size_t most);

static inline struct via via_of(const struct process *process, weighted_stacks *list)
{
    return via_within(process, list, LONGEST_VIA);
}

enum stack_key { SAME_FUNCTION, SAME_LINE };

/* Of the stacks that end in the function or the line with most time, gives the costliest, with all
 * of that time. Empty stacks are passed over. */
struct weighted_stack heaviest_by(const struct process *process, const weighted_stacks *list,
                                  enum stack_key key);

/* An allocated phrase on the first few, such as "<- checkout, server.js:40 <- main, app.js:9". */
char *via_phrase(const struct process *process, const struct via *via, size_t most);

#endif
