/* Tells from looks at an event loop which of its turns are stalls. */
#ifndef PROBE_TURNS_H
#define PROBE_TURNS_H

#include "proto/protocol.h"

#include <stdbool.h>

#define SHORTEST_STALL (100 * MILLISECOND)

struct loop_look {
    uint64_t time;
    uint64_t turn; /* when the loop says that its turn began */
    enum { LOOP_RUNS, LOOP_IS_BLOCKED, LOOP_IS_IDLE } state;
    uint64_t running, queued; /* the clocks of its thread */
};

/* It starts as zero. */
struct turns {
    struct loop_look last;
    uint64_t queued_before; /* the thread's time in the run queue when the present turn began */
    uint64_t known_until;   /* It is known to have lasted so long, or this is 0. */
    bool is_over;           /* The loop has been idle since it began. */
};

struct stall {
    uint64_t began, length; /* The length is 0 if there is none. */
};

/* Gives the stall that this look shows to have ended. Time in the queue for a CPU is part of its
 * length, but the turn's own work and waits must come to half of the shortest stall. */
struct stall turns_look(struct turns *turns, struct loop_look look);

/* Gives what is known of a stall that still lasts. */
struct stall turns_present_stall(const struct turns *turns);

/* Says whether the turn may become a stall, so that the next look should come soon. */
bool turns_are_slow(const struct turns *turns);

#endif
