/* Tells when a Lua stack has grown to its limit, and when none is that large any more.
 *
 * Before November 2025, LuaJIT pushed the arguments of an event on the program's own stack. If they
 * overflow it, LuaJIT raises the error where it cannot, and crashes or hangs before any handler
 * runs. Only the allocator hears of a stack's size in time, so this stands in front of it. */
#ifndef JITTOP_LUAJIT_BRINK_H
#define JITTOP_LUAJIT_BRINK_H

#include <stdbool.h>

#include <lua.h>

struct brink;

/* `notify` is called at each change. That is within the allocator, so it may neither allocate nor
 * touch the running thread. Returns NULL if there is no memory. */
struct brink *brink_open(lua_State *lua, void (*notify)(void *data, bool is_at_brink), void *data);

/* A listener that no event reaches can have `notify` called every few thousand allocations too. */
void brink_want_ticks(struct brink *self, bool is_wanted);

/* Gives the state its own allocator back. */
void brink_close(struct brink *self, lua_State *lua);

#endif
