/* Receives the events of one Lua state. LuaJIT has room for one handler an event, so this takes
 * that place, and calls the handlers of the program (-jv, -jdump) after its own. It steps
 * aside while events would be dangerous or costly. */
#ifndef JITTOP_LUAJIT_EVENTS_H
#define JITTOP_LUAJIT_EVENTS_H

#include <stdbool.h>

#include <lua.h>

typedef struct events_options {
    bool counts_exits;
    bool spares_no_cost;    /* then it never backs off from frequent events */
    bool ends_with_process; /* then the final report still shows the state's live code */
} events_options;

/* `jit` is the stack index of that module. Does nothing for a state that is already watched.
 * Raises a Lua error if it cannot be watched. */
void events_attach(lua_State *lua, int jit, events_options options);

#endif
