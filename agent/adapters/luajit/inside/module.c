/* require("jittop"). Loading it starts watching, and never raises an error. */
#include <lauxlib.h>

#include "agent/adapters/common/mode.h"
#include "events.h"
#include "start.h"
#include "statistics.h"

/* Its argument is true in a standalone interpreter. */
static int watch_this_state(lua_State *lua)
{
    enum mode mode = mode_from_environment();
    events_options options = {.counts_exits = mode != MODE_LIGHT,
                              .spares_no_cost = mode == MODE_EXACT,
                              .ends_with_process = lua_toboolean(lua, 1)};

    lua_getfield(lua, LUA_REGISTRYINDEX, "_LOADED");
    lua_getfield(lua, -1, "jit");
    int jit = lua_gettop(lua);
    if (!lua_istable(lua, jit))
        return luaL_error(lua, "this is not LuaJIT, or its jit library is not open");
    events_attach(lua, jit, options);

    lua_getfield(lua, jit, "version_num");
    start_agent(lua, (int)lua_tointeger(lua, -1));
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

static int end_lua_init(lua_State *lua)
{
    (void)lua;
    statistics_note_lua_init();
    return 0;
}

/* `require` passes the module's name alone. init.lua adds `true`, and gets a second result, which
 * it calls once the user's own LUA_INIT has run. */
__attribute__((visibility("default"))) int luaopen_jittop(lua_State *lua)
{
    bool standalone = lua_toboolean(lua, 2);
    try_to_watch(lua, standalone);
    lua_newtable(lua);
    lua_pushcfunction(lua, start);
    lua_setfield(lua, -2, "start");
    if (standalone)
        lua_pushcfunction(lua, end_lua_init);
    return 1 + standalone;
}
