/* Says why C2 left a call in its code. The JVM keeps no record of that, so this applies C2's own
 * rules to what it does keep: the callee's sizes, the call's inline stack, and the flags. */
#ifndef HOTSPOT_INLINING_H
#define HOTSPOT_INLINING_H

#include "tables/limits.h"

/* The first three have a cure that is in the user's hands. */
enum obstacle {
    OBSTACLE_BYTECODE,
    OBSTACLE_COMMAND,
    OBSTACLE_DEPTH,
    OBSTACLE_CODE,
    OBSTACLE_RECURSION,
    OBSTACLE_NATIVE,
    OBSTACLE_EXCEPTION,
    OBSTACLE_CLASSES,
    OBSTACLE_UNUSED,
    OBSTACLE_RARE,
    OBSTACLE_UNKNOWN
};

struct call {
    const struct step *site;     /* of its return address */
    const struct method *callee; /* or NULL */
    const struct step *entry;    /* of any address in the code that it leads to, or NULL */
    bool is_virtual;             /* C2 did not know the callee. */
};

/* Gives the call that returns to a point, by where that is linked to now. */
struct call hotspot_call_at(const struct code_index *index, const struct step *site);

enum obstacle hotspot_obstacle(const struct limits *limits, struct call call);

/* Gives a clause such as "it is native", or NULL if the reason is not known. */
const char *hotspot_why_not_inlined(const struct limits *limits, struct call call);

#endif
