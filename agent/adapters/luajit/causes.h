/* Gives a sample its cause. */
#ifndef JITTOP_LUAJIT_CAUSES_H
#define JITTOP_LUAJIT_CAUSES_H

#include "agent/probe/kit/cause.h"
#include "obstacles.h"

enum luajit_cause {
    NO_CAUSE,
    JIT_IS_OFF,
    HOOK_IS_SET,
    FUNCTION_IS_OFF,
    LOOP_IS_BLOCKED,
    FUNCTION_IS_BLOCKED,
    BRANCH_IS_BLOCKED,
    BLOCKED_BY_OTHERS,
    ONLY_INTERPRETED,
    STITCHED_CALL,
    CALLBACKS,
    COSTLY_BUILTIN,
    THROWING,
    SHIFTING_ARRAY,
    STRING_BUILDING,
    TABLE_GROWTH,
    COLLECTING,
    SLOW_EXITS,
    SIDE_TRACE_LOOP,
    BUSY_COMPILER,
    REFILLING,
    LUAJIT_CAUSES
};

extern const struct cause luajit_causes[LUAJIT_CAUSES];

struct classifier {
    struct luajit *vm;
    const struct caches *caches;
    struct obstacles obstacles;
    struct cache *calls, *joins, *loops; /* how the samples at one place have been split */
    struct obstacle obstacle;            /* of the latest sample, if it had one */
};

void luajit_classifier_open(struct classifier *self, struct luajit *vm,
                            const struct caches *caches);
void luajit_classifier_free(struct classifier *self);

enum luajit_cause luajit_classify(struct classifier *self, const struct sample *sample,
                                  const struct stack *stack, const struct activity *activity);

#endif
