/* Starts the agent, and explains a failure. */
#ifndef JITTOP_LUAJIT_START_H
#define JITTOP_LUAJIT_START_H

#include <lua.h>

/* `version` is jit.version_num. Raises a Lua error that names the cause and the cure. */
void start_agent(lua_State *lua, int version);

/* Starts the agent of a forked child, once. It is cheap enough for every event. */
void start_after_fork(lua_State *lua);

#endif
