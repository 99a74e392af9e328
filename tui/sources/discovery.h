/* Finds the processes that have a JIT, connects to their agents, and keeps a probe on each that
 * needs one. It follows one process and its descendants by itself, and others when asked. */
#ifndef TUI_DISCOVERY_H
#define TUI_DISCOVERY_H

#include "tui/sources/live.h"

struct discovery_setup {
    unsigned cpu_hz; /* for the processes that are followed or shown */
    bool samples_all;
    bool avoids_probes;  /* unless the process to follow has no agent */
    bool avoids_workers; /* likewise */
    /* Under `run`, agents connect to us, and orphans are known by this NAME=VALUE. */
    const char *run_marker;
};

/* Close it before `live`. */
void discovery_open(struct live *live, const struct discovery_setup *setup);
void discovery_close(struct live *live);

/* From now on, attaches to this process and its descendants as they come. The stream of a
 * target begins before those of its workers. Returns a signal that cut that wait short, or 0. */
int discovery_follow(struct live *live, pid_t root);

/* Looks once at every process of the machine that `live` does not have yet. */
void discover(struct live *live);

/* Waits for the first samples of what has been found. Returns a signal that cut it short, or 0. */
int discovery_settle(struct live *live, uint64_t patience);

/* Whether nothing that it follows is running, and no more can come. */
bool discovery_is_over(const struct live *live);

/* Why the process that it follows could have no probe, or NULL. */
const char *discovery_refusal(const struct live *live);

#endif
