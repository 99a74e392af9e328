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

/* Follows the callers of these stacks' innermost frames, and uses the list up. A function is named
 * once, however often it recurs. */
struct via via_of(const struct process *process, weighted_stacks *list);

/* The stack of the key that has the most time, and that time. A key of 0 is passed over. */
struct weighted_stack heaviest_by(const struct process *process, const weighted_stacks *list,
                                  uint32_t (*key)(const struct process *process, uint32_t stack));

/* Keys for that. */
uint32_t stack_key(const struct process *process, uint32_t stack);
uint32_t site_key(const struct process *process, uint32_t stack);
uint32_t function_key(const struct process *process, uint32_t stack);

/* An allocated phrase on the first few, such as "<- checkout, server.js:40 <- main, app.js:9". */
char *via_phrase(const struct process *process, const struct via *via, size_t most);

#endif
