/* Turns what the user typed into connections, or into the reason why there are none. */
#ifndef TUI_TARGET_H
#define TUI_TARGET_H

#include "tui/sources/live.h"

/* Whether it names a recording, or something that is meant to be one. */
bool target_is_file(const char *target);

/* Attaches to a pid, a name or a socket, and to the workers of a process. Discovery must be open.
 * Returns the first process that has a sample, even if a signal cut the wait for others short, or
 * NULL. Without such a signal, `problem` is then an allocated account of why. */
struct process *target_attach(struct live *live, const char *target, char **problem);

#endif
