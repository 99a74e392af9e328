/* Says what a finding rests on, from LuaJIT's traces and bytecode. */
#ifndef JITTOP_LUAJIT_EVIDENCE_H
#define JITTOP_LUAJIT_EVIDENCE_H

#include "causes.h"

/* It follows luajit_classify. */
void luajit_give_evidence(const struct classifier *classifier, enum luajit_cause cause,
                          const struct stack *stack, const struct activity *activity,
                          struct evidence *evidence);

#endif
