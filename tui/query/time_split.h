/* How a process's CPU time divides among the states. */
#ifndef TUI_TIME_SPLIT_H
#define TUI_TIME_SPLIT_H

#include "tui/model/process.h"

struct time_split {
    double times[CPU_STATES], total; /* in nanoseconds */
};

/* A state that is newer than this viewer counts as unknown. */
enum cpu_state row_state(const struct process *process, const struct row *row);

/* Splits all the time that is shown: since watching began, or since a reset. */
struct time_split time_split_of(const struct process *process);

/* An allocated phrase such as "interpreted 68%, compiled 21%, gc 9%, other 2%". */
char *time_split_phrase(const struct time_split *split);

/* Whether CPU time is sampled, but there has been too little of it for any rule to judge. */
bool time_is_too_short(const struct process *process);

#endif
