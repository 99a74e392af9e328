#include "events.h"

#include <string.h>

#include <jittop.h>
#include <lauxlib.h>

#include "start.h"
#include "traces.h"

#define WATCH "jittop.watch" /* in the registry */
#define HANDLERS "_VMEVENTS" /* likewise: LuaJIT's table of handlers */

typedef enum event { TRACE, TRACE_EXIT, EVENTS } event;

/* A userdata, and the first upvalue of every function here. */
typedef struct watch {
    traces traces;
    events_options options;
    int original_attach, handlers; /* references in the registry */
    struct {
        int key; /* in LuaJIT's table of handlers */
        bool is_ours;
        int next; /* a reference to the program's own handler, or LUA_REFNIL */
    } slots[EVENTS];
} watch;

static int on_trace(lua_State *lua);
static int on_trace_exit(lua_State *lua);

static const struct {
    const char *name;
    lua_CFunction handler;
} events[EVENTS] = {[TRACE] = {"trace", on_trace}, [TRACE_EXIT] = {"texit", on_trace_exit}};

static watch *this_watch(lua_State *lua)
{
    return lua_touserdata(lua, lua_upvalueindex(1));
}

static int pass_on(const watch *self, lua_State *lua, event which)
{
    if (self->slots[which].next != LUA_REFNIL) {
        lua_rawgeti(lua, LUA_REGISTRYINDEX, self->slots[which].next);
        lua_insert(lua, 1);
        lua_call(lua, lua_gettop(lua) - 1, 0);
    }
    return 0;
}

static int on_trace(lua_State *lua)
{
    watch *self = this_watch(lua);
    start_after_fork(lua);
    traces_handle(&self->traces, lua);
    return pass_on(self, lua, TRACE);
}

/* A program that kept the original jit.attach can still take our place. Trace numbers would then be
 * reused unseen, and lead to the wrong row or to bytecode that is gone. */
static void notice_displacement(watch *self, lua_State *lua)
{
    lua_rawgeti(lua, LUA_REGISTRYINDEX, self->handlers);
    lua_rawgeti(lua, -1, self->slots[TRACE].key);
    if (lua_tocfunction(lua, -1) != on_trace) {
        self->slots[TRACE].is_ours = false;
        exits_forget(&self->traces.exits);
        jittop_note(NULL, "Traces are no longer counted: the program kept jit.attach from before "
                          "require(\"jittop\"). Require jittop first.");
    }
    lua_pop(lua, 2);
}

static int on_trace_exit(lua_State *lua)
{
    watch *self = this_watch(lua);
    start_after_fork(lua);
    if (self->slots[TRACE].is_ours)
        notice_displacement(self, lua);
    exits_count(&self->traces.exits, &self->traces.vm, (unsigned)lua_tointeger(lua, 1),
                (unsigned)lua_tointeger(lua, 2));
    return pass_on(self, lua, TRACE_EXIT);
}

/* Pops the program's new handler, or nil. */
static void set_next(watch *self, lua_State *lua, event which)
{
    int next = luaL_ref(lua, LUA_REGISTRYINDEX);
    luaL_unref(lua, LUA_REGISTRYINDEX, self->slots[which].next);
    self->slots[which].next = next;
}

/* Stands in for jit.attach(handler, event), which without an event detaches the handler. */
static int attach(lua_State *lua)
{
    watch *self = this_watch(lua);
    luaL_checktype(lua, 1, LUA_TFUNCTION);
    const char *name = luaL_optstring(lua, 2, NULL);
    lua_settop(lua, 2);
    for (event which = 0; which < EVENTS; which++) {
        if (name && self->slots[which].is_ours && strcmp(name, events[which].name) == 0) {
            lua_pushvalue(lua, 1);
            set_next(self, lua, which);
            return 0;
        }
        lua_rawgeti(lua, LUA_REGISTRYINDEX, self->slots[which].next);
        if (!name && lua_rawequal(lua, 1, -1)) {
            lua_pushnil(lua);
            set_next(self, lua, which);
        }
        lua_pop(lua, 1);
    }
    lua_rawgeti(lua, LUA_REGISTRYINDEX, self->original_attach);
    lua_insert(lua, 1);
    lua_call(lua, 2, 0);
    return 0;
}

/* Later finalizers may still cause events, so the watch stays usable. */
static int close_watch(lua_State *lua)
{
    watch *self = this_watch(lua);
    exits_forget(&self->traces.exits);
    traces_forget(&self->traces);
    if (!self->options.ends_with_process)
        traces_free_code(&self->traces);
    return 0;
}

static void push_method(lua_State *lua, int owner, lua_CFunction function)
{
    lua_pushvalue(lua, owner);
    lua_pushcclosure(lua, function, 1);
}

/* The key under which jit.attach files the handler of an event. */
static int key_of(const char *name)
{
    uint32_t hash = (uint32_t)strlen(name);
    for (; *name; name++)
        hash ^= (hash << 6 | hash >> 26) + (unsigned char)*name;
    return (int)(hash << 3);
}

static void take_place(watch *self, lua_State *lua, int owner, event which)
{
    self->slots[which].key = key_of(events[which].name);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, self->handlers);
    lua_rawgeti(lua, -1, self->slots[which].key);
    set_next(self, lua, which);
    lua_pop(lua, 1);

    lua_rawgeti(lua, LUA_REGISTRYINDEX, self->original_attach);
    push_method(lua, owner, events[which].handler);
    lua_pushstring(lua, events[which].name);
    lua_call(lua, 2, 0);
    self->slots[which].is_ours = true;
}

void events_attach(lua_State *lua, int jit, events_options options)
{
    lua_getfield(lua, LUA_REGISTRYINDEX, WATCH);
    bool is_watched = lua_toboolean(lua, -1);
    lua_pop(lua, 1);
    if (is_watched)
        return;

    watch *self = lua_newuserdata(lua, sizeof *self);
    int owner = lua_gettop(lua);
    *self = (watch){.options = options, .slots = {{.next = LUA_REFNIL}, {.next = LUA_REFNIL}}};
    traces_open(&self->traces, lua, options.counts_exits);
    lua_newtable(lua);
    push_method(lua, owner, close_watch);
    lua_setfield(lua, -2, "__gc");
    lua_setmetatable(lua, owner);

    lua_getfield(lua, jit, "attach");
    self->original_attach = luaL_ref(lua, LUA_REGISTRYINDEX);
    luaL_findtable(lua, LUA_REGISTRYINDEX, HANDLERS, 0);
    self->handlers = luaL_ref(lua, LUA_REGISTRYINDEX);
    take_place(self, lua, owner, TRACE);
    if (options.counts_exits)
        take_place(self, lua, owner, TRACE_EXIT);
    push_method(lua, owner, attach);
    lua_setfield(lua, jit, "attach");
    lua_setfield(lua, LUA_REGISTRYINDEX, WATCH);
}
