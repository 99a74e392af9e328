/* Gives the frames of a sample, and says what LuaJIT was doing in the innermost. */
#ifndef JITTOP_LUAJIT_WALK_H
#define JITTOP_LUAJIT_WALK_H

#include "frames/innermost.h"

void luajit_walk(struct luajit *vm, const struct sample *sample, struct stack *stack,
                 struct activity *found);

#endif
