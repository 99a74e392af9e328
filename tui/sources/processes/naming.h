/* Finds the process that a user means by a name. */
#ifndef TUI_NAMING_H
#define TUI_NAMING_H

#include "tui/sources/events.h"

bool any_process_is_called(const char *name);

/* Of the processes with that name, those with an agent come first, then those with a JIT. A master
 * stands for its workers. Unless that leaves exactly one, it returns 0 and allocates `problem`. */
pid_t process_called(const char *name, struct events *events, char **problem);

#endif
