/* The kernel does not say whether a signal was sent to one process or to its whole group, and `run`
 * must pass on only the first kind. So a second process, LIBDIR/jittop/witness, waits in our group
 * with every signal blocked: what it has got too, the command has got too. It is a program of its
 * own so that `pkill jittop` does not reach it. */
#ifndef TUI_WITNESS_H
#define TUI_WITNESS_H

#include <stdbool.h>
#include <sys/signalfd.h>
#include <sys/types.h>

/* What the witness reads from its standard input, which is a socket. */
struct witness_request {
    int signal;    /* It answers with one byte: whether it has got this signal too. */
    pid_t stopped; /* Or it continues its parent as soon as this process is no longer stopped. */
};

struct witness {
    pid_t pid; /* 0 if it could not be started */
    int socket;
    int lifeline; /* gives a byte when we have ended alone, and nothing when our group was killed */
};

void witness_start(struct witness *witness);

bool witness_shares(const struct witness *witness, const struct signalfd_siginfo *signal);

/* For when we stop along with a process that may be continued without us. */
void witness_wake_with(const struct witness *witness, pid_t stopped);

void witness_end(struct witness *witness);

#endif
