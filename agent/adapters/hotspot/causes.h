/* Says why a sample of a JVM was slow. */
#ifndef HOTSPOT_CAUSES_H
#define HOTSPOT_CAUSES_H

#include "agent/probe/kit/cause.h"
#include "inlining.h"
#include "tables/counters.h"
#include "tables/traps.h"
#include "walk.h"

/* The first are the effects of flags, the verdicts on a method and the obstacles to inlining. */
enum cause_kind {
    CAUSE_OF_VERDICTS = EFFECTS,
    CAUSE_OF_OBSTACLES = CAUSE_OF_VERDICTS + VERDICTS,
    CAUSE_STORM = CAUSE_OF_OBSTACLES + OBSTACLE_DEPTH + 1,
    CAUSE_EXCEPTIONS,
    CAUSE_MEGAMORPHIC,
    CAUSE_TYPE_CHECKS,
    CAUSE_LOCKING,
    CAUSE_COLLECTOR,
    CAUSE_NOT_OPTIMISED,
    CAUSE_KINDS
};

struct jvm_causes {
    struct code_index *index;
    const struct limits *limits;
    const struct counter_table *counters;
    const struct trap_table *traps;
    struct cause rows[CAUSE_KINDS];
    char *texts[2 * EFFECTS]; /* of the rows that name a flag */
};

/* The other fields must be set. Without samples, this declares rules that need none. */
void hotspot_causes_open(struct jvm_causes *causes, bool is_sampling);
void hotspot_causes_close(struct jvm_causes *causes);

/* Declares the rule for storms anew, for the few traps that the JVM's log keeps. */
void hotspot_find_storms_in_log(unsigned log_length);

const struct cause *hotspot_classify(struct jvm_causes *causes, const struct stack *stack,
                                     const struct trail *trail);

#endif
