/* Fills the table "jittop.stalls": for each stall, it finds the stack that ran. */
#ifndef PROBE_STALLS_H
#define PROBE_STALLS_H

#include "agent/probe/profile/profile.h"
#include "agent/probe/waiting/turns.h"

#define STATE_OF_LOOP_STALL "loop"

/* Where a thread was at one moment. */
struct glimpse {
    uint64_t time;
    uint64_t line; /* a hash of its innermost own line */
    uint32_t stack;
    bool is_collecting;
};

enum { GLIMPSES = 256 };

/* The stalls of one thread. It starts as zero. */
struct stalls {
    bool is_collectors;                /* They are no thread's, but the pauses of the whole VM. */
    struct glimpse glimpses[GLIMPSES]; /* the latest */
    size_t glimpse_count;
    VECTOR(struct stall) ended; /* whose samples are still to come */

    /* A stall that lasts is shown before it ends. */
    struct stall shown;
    uint64_t *cells[STALLS_AT + 1];
};

void stalls_close(struct stalls *stalls);

struct glimpse glimpse_of(const struct stack *stack, uint32_t number, uint64_t time);
void stalls_add_glimpse(struct stalls *stalls, struct glimpse glimpse);

/* Adds a stall to the table, or if it began when the last one did, makes that one longer. */
void stalls_show(struct stalls *stalls, struct profile *profile, const char *thread,
                 struct stall stall);

#endif
