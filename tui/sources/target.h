/* From what the user typed to a connection, or to the reason why there is none. */
#ifndef TUI_TARGET_H
#define TUI_TARGET_H

#include "tui/sources/live.h"

/* Whether it names a recording, or something that is meant to be one. */
bool target_is_file(const char *target);

/* Connects and waits for the first sample. Returns the process, or says why not and gives NULL. */
struct process *target_attach(struct live *live, const char *target);

/* Its two steps. */
bool target_connect(struct link *link, const char *target);
struct process *target_greet(struct live *live, struct link link, const char *target);

/* Says what went wrong with a process's stream, if anything did, and then returns false. */
bool stream_is_sound(const struct process *process);

#endif
