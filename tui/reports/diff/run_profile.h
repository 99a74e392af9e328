/* What the check needs to know of one recording: its time, and where that went. */
#ifndef TUI_RUN_PROFILE_H
#define TUI_RUN_PROFILE_H

#include "tui/base/tuples.h"
#include "tui/model/names.h"
#include "tui/query/time_split.h"
#include "tui/reports/diff/file_matching.h"

/* All times are in nanoseconds, and of all its processes over the span that was watched. */
struct run_profile {
    double cpu, wall;
    struct time_split split;
    bool is_window;  /* it was not watched from its start */
    bool is_sampled; /* enough for shares to mean something */
    bool is_distorted;
};

struct run_profile run_profile_of(const struct session *session);

/* The mean time of a run at one place in one state, on each of two sides. */
struct spot {
    double times[2];
    enum cpu_state state;
    uint32_t function;             /* the number of its function and file */
    const struct process *process; /* with `row`, where it was last seen */
    const struct row *row;
};

struct spots {
    struct texts texts;
    struct file_matching files;
    struct tuples functions, keys;
    VECTOR(struct spot) list;
};

/* Adds a run's CPU rows, times `weight`, to one side. */
void spots_add(struct spots *spots, const struct session *session, int side, double weight);

/* The part of the second side's time, from 0 to 1, that the first does not spend in the same state.
 * With the name of a function it looks at that function alone. */
double spots_shift(const struct spots *spots, const char *function);

/* The line that grew most in the function that grew most, perhaps counting only what is not
 * compiled. NULL if no function grew. */
const struct spot *spots_culprit(const struct spots *spots, bool only_uncompiled);

void spots_free(struct spots *spots);

#endif
