/* The help and the rules that the module and the reader both declare. */
#ifndef JITTOP_LUAJIT_EXPLAIN_H
#define JITTOP_LUAJIT_EXPLAIN_H

#include "tables.h"

/* A C function takes as long when its caller is compiled, so its time is no obstacle's cost. */
#define COSTLY_OBSTACLE                                                                            \
    .table = OBSTACLES, .by = "function", .limit = 1, .measure = JITTOP_VALUE,                     \
    .cost = "state=interpreted|runtime|gc & tier!=?* & opcode!=FUNCC", .advice = "{reason.help}"

/* These reasons only follow from a trouble in other code. */
#define SECOND_HAND "blacklisted|inner loop*|JIT compilation disabled*|NYI: bytecode|unknown"
#define AFTER_OBSTACLES "blocked-code|collecting|interpreted"

void luajit_explain(void);

#endif
