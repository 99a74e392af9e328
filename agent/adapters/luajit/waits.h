/* Tells what a blocked thread waits for. LuaJIT has no threads and no locks of its own, so this is
 * about its builtins and about the programs that embed it. */
#ifndef JITTOP_LUAJIT_WAITS_H
#define JITTOP_LUAJIT_WAITS_H

#include "agent/probe/kit/wait.h"

extern const struct wait_pattern luajit_wait_patterns[];

#endif
