/* How the CPU time of stacks has shifted from one side to the other. */
#ifndef TUI_SHIFT_H
#define TUI_SHIFT_H

#include "tui/model/sessions/session.h"
#include "tui/query/stacks/callers.h"
#include "tui/reports/diff/side.h"

/* A stack of one process. Without a process, there is none. */
struct sighting {
    const struct process *process;
    uint32_t stack;
    double time;
};

/* The time of something on each side, and the costliest stack that stands for it there. */
struct tally {
    double times[SIDES];
    struct sighting seen[SIDES];
};

/* A path of functions from the root, with the time of its callees. Its parent has a lower number.
 */
struct shifted_path {
    struct tally tally;
    uint32_t parent, function, depth;
};

/* A function of own code with one library's function or builtin that it calls, or with none. Lines
 * would not match after an edit, so `tally` is seen at the line that has changed most. */
struct shifted_spot {
    struct tally tally;
    double uncompiled[SIDES];
    struct sighting callee;
    struct sighting call; /* ends at that line, by way of the caller whose time has changed most */
};

struct shift {
    VECTOR(struct shifted_path) paths; /* the first is the root, which has all the time */
    VECTOR(struct tally) functions;    /* with callees; the largest change first */
    VECTOR(struct shifted_spot) spots; /* likewise */
};

struct weighted_run {
    const struct session *session;
    enum side side;
    double weight;
};

/* It is empty unless both sides have stacks. */
struct shift shift_of(const struct weighted_run *runs, size_t count);
void shift_free(struct shift *shift);

static inline double tally_change(const struct tally *tally)
{
    return tally->times[AFTER] - tally->times[BEFORE];
}

/* The sighting on the second side, or else on the first. */
static inline struct sighting tally_latest(const struct tally *tally)
{
    return tally->seen[tally->seen[AFTER].process ? AFTER : BEFORE];
}

/* The spot that has gained most, perhaps counting only what is not compiled; NULL if none has. */
const struct shifted_spot *shift_culprit(const struct shift *shift, bool only_uncompiled);

struct via spot_via(const struct shifted_spot *spot);

/* An allocated phrase such as "checkout calls Ajv.compile (ajv)". */
char *spot_phrase(const struct shifted_spot *spot);

#endif
