/* The command of `run` as a process: it starts, gets signals, stops and ends as it would alone.
 *
 * Without a dashboard it is our child, in our process group. With one, it needs a terminal of its
 * own and so a session of its own, whose leader is its parent and tells us what becomes of it. */
#ifndef TUI_JOB_H
#define TUI_JOB_H

#include "tui/commands/run/witness.h"
#include "tui/sources/child_output.h"

struct job {
    char **words;
    bool has_no_standard_output; /* because a recording goes there; it gets standard error twice */
    struct child_output *terminal; /* NULL: it shares ours */

    pid_t pid;           /* 0 once it has ended */
    int status;          /* as waitpid gives it */
    struct rusage usage; /* of it and all that it has waited for, once it is closed */
    pid_t leader;
    int reports; /* from the leader */
    struct watch watch;
    struct witness witness;
};

/* Returns 0 or the errno of the exec. */
int job_start(struct job *job, struct events *events);

/* Returns whether it has stopped or ended since the last call; `status` then says how. */
bool job_has_changed(struct job *job);

/* Gives it a signal that we have got, unless it has had it already. */
void job_pass_on(const struct job *job, const struct signalfd_siginfo *signal);

/* A command that makes a group of its own, as timeout does, would alone still be in the foreground.
 * So it gets our terminal, and goes on if it has stopped for lack of that. Returns whether it did.
 */
bool job_bring_to_foreground(const struct job *job);

/* Stops this process by a signal, so that the shell sees the job as stopped. */
void job_stop_along(const struct job *job, int number);

void job_close(struct job *job);

#endif
