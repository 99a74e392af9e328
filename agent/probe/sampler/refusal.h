/* Says why the kernel refused something, and gives the command that lifts that. */
#ifndef PROBE_REFUSAL_H
#define PROBE_REFUSAL_H

#include <sys/types.h>

enum { REFUSAL_SIZE = 320 };

/* What was refused tells apart the causes that share an errno. */
struct refusal {
    enum {
        REFUSED_NOTHING,
        REFUSED_ALL_EVENTS,
        REFUSED_RING,
        REFUSED_ON_TARGET,
        REFUSED_BY_HARDWARE
    } what;
    int error;
};

void explain_refusal(struct refusal refusal, pid_t pid, char why[REFUSAL_SIZE]);
void explain_unreadable_memory(int error, pid_t pid, char why[REFUSAL_SIZE]);

#endif
