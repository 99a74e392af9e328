/* A hot spot is a line of own code, charged with its own time and with all below it down to the
 * next own frame. Where own code has next to none of the time, lines of libraries stand in for it.
 */
#ifndef TUI_HOT_SPOTS_H
#define TUI_HOT_SPOTS_H

#include "tui/query/stacks/callers.h"

#define COMPUTING WAIT_KINDS

struct hot_spot {
    uint32_t stack;      /* ends at the line */
    enum wait_kind wait; /* or COMPUTING */
    double time;
    double share;   /* of CPU time; for one that waits, of CPU and waiting time together */
    double threads; /* how many were there in the last window, on average; NaN if not known */
    uint32_t id;    /* stays the same from one ranking to the next */

    uint32_t callee;    /* the stack that ends at what most of the time is spent in, or 0 */
    double callee_part; /* that one's fraction of the time */
    uint32_t holder;    /* ends at the line that holds the lock, or 0 */
    struct via via;
    char *message; /* "54% of CPU: server.js:31 calls Ajv.compile (ajv)" */
};

struct hot_spots {
    VECTOR(struct hot_spot) ranked;
    struct activity activity;
    /* By row of jittop.stacks and then of jittop.waits: the rank of its hot spot plus one, or 0. */
    uint32_t *ranks[2];
};

/* Ranks the hot spots, and keeps the first few. Those that wait come first if the process is
 * blocked. A filter, unless NULL, keeps those that have it in their line's or callee's function, or
 * in their thread. */
struct hot_spots hot_spots_of(const struct process *process, size_t most, const char *filter);

/* The same with fewer callers, which take most of the time to find. */
struct hot_spots hot_spots_in_brief(const struct process *process, size_t most, const char *filter,
                                    size_t via_length);

void hot_spots_free(struct hot_spots *spots);

/* An allocated phrase on what its time is spent in: "Ajv.compile (ajv)", "waiting for a lock". */
char *hot_spot_spent_in(const struct process *process, const struct hot_spot *spot);

#endif
