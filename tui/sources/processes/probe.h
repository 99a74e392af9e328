/* Runs the program LIBDIR/jittop/probe, which speaks for a process from outside it. A probe has a
 * process group of its own, out of reach of the terminal's signals, and ends when its socket
 * closes. */
#ifndef TUI_PROBE_H
#define TUI_PROBE_H

#include "tui/sources/processes/link.h"
#include "tui/sources/processes/proc.h"

/* Starts a probe that takes `hz` samples a second of a process. Returns 0 or an errno. */
int probe_start(struct link *link, pid_t pid, unsigned hz);

/* Starts a probe that prints those of `pids` that have a JIT, one a line, on the link's socket. */
int probe_start_search(struct link *link, const pid_list *pids);

/* Waits for a probe that has hung up in mid-stream, and returns an allocated account of its end. */
char *probe_reap_crashed(pid_t probe);

/* Has a probe go on if someone has stopped it. */
void probe_continue(pid_t probe);

/* Takes the probes that have exited off the list. */
void probes_reap(pid_list *leaving);

/* Waits a moment for all of them to exit, kills the rest, and frees the list. */
void probes_finish(pid_list *leaving);

#endif
