/* The time that a process spent in each of its stacks, since watching began or since a reset. */
#ifndef TUI_PROFILE_H
#define TUI_PROFILE_H

#include "tui/model/names.h"
#include "tui/model/stacks.h"

/* One row of jittop.stacks or jittop.waits. A text that is not known is NULL. */
struct stack_time {
    uint32_t stack;  /* ends with the viewer's own frames; stack_of_program leaves them out */
    uint32_t holder; /* the stack that holds the lock, or 0 */
    uint64_t nanoseconds;
    const char *state; /* or the kind of waiting */
    const char *symbol, *thread, *cause;
    size_t next_row;
};

/* Walks the rows of PROFILE_STACKS or PROFILE_WAITS that have time:
 *
 *     for (struct stack_time time = {0}; profile_next(process, PROFILE_STACKS, &time);)
 *         for (uint32_t stack = time.stack; stack; stack = stack_get(process, stack)->parent)
 *             puts(stack_function(process, stack)->name);
 */
bool profile_next(const struct process *process, enum profile_table which, struct stack_time *time);

/* Whether the table has any rows. */
bool profile_has(const struct process *process, enum profile_table which);

/* Whether any function of the program has been seen in a stack. */
bool has_frames(const struct process *process);

/* The text of the first thread whose name holds a text, in either case; 0 if there is none. */
uint32_t thread_matching(const struct process *process, const char *text);

/* A stack without the frames at its end that are not the program's. */
uint32_t stack_of_program(const struct process *process, uint32_t stack);

/* Which time a query is about. Zeros ask for all CPU time. */
struct time_choice {
    bool is_waiting; /* instead of CPU time; idle threads are left out */
    uint32_t thread; /* the text of the only thread, or 0 */
};

/* Gives an allocated list of the time in each stack and its callees, by the stack's number. That of
 * stack 0 is all the time. */
double *stack_totals(const struct process *process, struct time_choice choice);

/* The table that has this time, or NULL, and how much of it one of its rows has. */
static inline const struct table *choice_table(const struct process *process,
                                               struct time_choice choice)
{
    return process->profile[choice.is_waiting ? PROFILE_WAITS : PROFILE_STACKS];
}

static inline double choice_amount(const struct process *process, struct time_choice choice,
                                   const struct row *row)
{
    if (choice.thread &&
        row_label_id(row, choice.is_waiting ? WAITS_THREAD : STACKS_THREAD) != choice.thread)
        return 0;
    if (choice.is_waiting && row_wait_kind(process, row) >= WAIT_IDLE)
        return 0;
    return row_amount(process, choice_table(process, choice), row);
}

/* CPU time, and waiting time by its kind. */
struct activity {
    double cpu, waits[WAIT_KINDS];
    double waiting;    /* all but idle */
    double queued;     /* the part of that which is for a CPU or the VM's global lock */
    double elapsed;    /* the time in which these were counted */
    bool has_children; /* their CPU time is part of it */
};

struct activity activity_of(const struct process *process);

/* Whether its threads wait for something other than their turn, clearly more than they compute. */
bool activity_is_blocked(const struct activity *activity);

/* Whether it has done so little that where its time went would be noise. */
bool activity_is_idle(const struct activity *activity);

#endif
