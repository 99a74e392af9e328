#include "start.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <lauxlib.h>

#include "agent/adapters/common/start.h"

#define VM_NAME "jittop.vm" /* in the registry */

enum { MESSAGE_SIZE = 1024 };

static void explain(int error, char message[MESSAGE_SIZE])
{
    char own[sizeof "/tmp/jittop-4294967295"];
    snprintf(own, sizeof own, "/tmp/jittop-%u", geteuid());
    const char *chosen = secure_getenv("JITTOP_DIR");
    const char *folder = chosen && *chosen ? chosen : own;

    struct stat status;
    size_t length = (size_t)snprintf(message, MESSAGE_SIZE, "cannot listen in %s%.200s: ",
                                     folder == own ? "" : "$JITTOP_DIR, which is ", folder);
    if (error == -EPERM && lstat(folder, &status) == 0 && status.st_uid != geteuid())
        length += (size_t)snprintf(message + length, MESSAGE_SIZE - length,
                                   "it belongs to user %u, and this process runs as user %u. Run "
                                   "\"chown %u %.200s\"",
                                   status.st_uid, geteuid(), geteuid(), folder);
    else
        length += (size_t)snprintf(message + length, MESSAGE_SIZE - length,
                                   "%.100s. It must be a folder that only user %u can write to",
                                   strerror(-error), geteuid());
    if (folder != own)
        snprintf(message + length, MESSAGE_SIZE - length,
                 ", or unset JITTOP_DIR (in nginx, remove \"env JITTOP_DIR\") to use %s", own);
}

static bool is_in_nginx(lua_State *lua)
{
    lua_getfield(lua, LUA_REGISTRYINDEX, "_LOADED");
    lua_pushliteral(lua, "ngx");
    lua_rawget(lua, -2);
    bool has_module = lua_istable(lua, -1);
    lua_pop(lua, 2);
    return has_module;
}

/* A worker of nginx has nobody who would ask for the cause, and its stderr is the error log. */
static bool try_to_start(lua_State *lua, const char *name, char message[MESSAGE_SIZE])
{
    int error = agent_start(name);
    if (error) {
        explain(error, message);
        if (is_in_nginx(lua))
            fprintf(stderr, "jittop: process %d: %s\n", getpid(), message);
    }
    return !error;
}

void start_agent(lua_State *lua, int version)
{
    char message[MESSAGE_SIZE];
    const char *name = lua_pushfstring(lua, "LuaJIT %d.%d", version / 10000, version / 100 % 100);
    lua_setfield(lua, LUA_REGISTRYINDEX, VM_NAME);
    if (!try_to_start(lua, name, message))
        luaL_error(lua, "%s", message);
}

void start_after_fork(lua_State *lua)
{
    if (!agent_is_forked())
        return;
    char message[MESSAGE_SIZE];
    lua_getfield(lua, LUA_REGISTRYINDEX, VM_NAME);
    try_to_start(lua, lua_isstring(lua, -1) ? lua_tostring(lua, -1) : "LuaJIT", message);
    lua_pop(lua, 1);
}
