/* require("jittop"). Loading it starts watching, and never raises an error or prints. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <lauxlib.h>

#include "agent.h"
#include "events.h"

/* Its argument is true in a standalone interpreter. */
static int watch_this_state(lua_State *lua)
{
    const char *mode = getenv("JITTOP_MODE");
    events_options options = {.counts_exits = !mode || strcasecmp(mode, "light") != 0,
                              .ends_with_process = lua_toboolean(lua, 1)};

    lua_getfield(lua, LUA_REGISTRYINDEX, "_LOADED");
    lua_getfield(lua, -1, "jit");
    int jit = lua_gettop(lua);
    if (!lua_istable(lua, jit))
        return luaL_error(lua, "this is not LuaJIT, or its jit library is not open");
    events_attach(lua, jit, options);

    lua_getfield(lua, jit, "version_num");
    int error = agent_start((int)lua_tointeger(lua, -1));
    if (error)
        return luaL_error(lua, "cannot listen in $JITTOP_DIR (by default /tmp/jittop-UID): %s",
                          strerror(-error));
    return 0;
}

static int try_to_watch(lua_State *lua, bool standalone)
{
    lua_pushcfunction(lua, watch_this_state);
    lua_pushboolean(lua, standalone);
    return lua_pcall(lua, 1, 0, 0);
}

/* jittop.start() gives true if viewers can now attach, and otherwise nil and the cause. */
static int start(lua_State *lua)
{
    if (try_to_watch(lua, false) == 0) {
        lua_pushboolean(lua, true);
        return 1;
    }
    lua_pushnil(lua);
    lua_pushfstring(lua, "jittop: %s", lua_tostring(lua, -2));
    return 2;
}

/* `require` passes the module's name alone; init.lua adds `true`. */
__attribute__((visibility("default"))) int luaopen_jittop(lua_State *lua)
{
    try_to_watch(lua, lua_toboolean(lua, 2));
    lua_newtable(lua);
    lua_pushcfunction(lua, start);
    lua_setfield(lua, -2, "start");
    return 1;
}
