/* Tells the user what went wrong with streams. */
#ifndef TUI_PROBLEMS_H
#define TUI_PROBLEMS_H

#include "tui/sources/live.h"

/* An allocated sentence about the error of a process that has one. */
char *stream_problem(const struct process *process);

/* Prints that sentence if there is an error, and then returns false. */
bool stream_is_sound(const struct process *process);

/* Prints each stream's error and the notices. False if a stream broke or a process is missing. */
bool live_explain(const struct live *live);

#endif
