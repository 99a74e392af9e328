#include "events.h"

#include <string.h>

#include <jittop.h>
#include <lauxlib.h>

#include "allowance.h"
#include "brink.h"
#include "start.h"
#include "traces.h"

#define WATCH "jittop.watch" /* in the registry */
#define HANDLERS "_VMEVENTS" /* likewise: LuaJIT's table of handlers */

typedef enum event { TRACE, TRACE_EXIT, EVENTS } event;

struct slot {
    int key;       /* in LuaJIT's table of handlers */
    int own, next; /* references to our handler, and to the program's or LUA_REFNIL */
    bool is_ours, is_too_frequent;
    allowance allowance;
};

/* A userdata, and the first upvalue of every function here. */
typedef struct watch {
    traces traces;
    events_options options;
    int original_attach, handlers; /* references in the registry */
    struct slot slots[EVENTS];
    lua_State *aside; /* a thread of our own, whose stack can be used from within the allocator */
    struct brink *brink;
    bool is_at_brink, is_closed, has_missed_traces;
} watch;

static int on_trace(lua_State *lua);
static int on_trace_exit(lua_State *lua);

/* In a large program, whose caches are cold, a trace event costs about 3 microseconds and an exit
 * 0.7, with LuaJIT's own part. The spacing is many times that. */
static const struct {
    const char *name;
    lua_CFunction handler;
    uint64_t spacing;
    void (*miss)(const char *why);
} events[EVENTS] = {[TRACE] = {"trace", on_trace, 80000, statistics_miss_traces},
                    [TRACE_EXIT] = {"texit", on_trace_exit, 10000, statistics_miss_exits}};

static watch *this_watch(lua_State *lua)
{
    return lua_touserdata(lua, lua_upvalueindex(1));
}

/* Exits can be located only while every trace is heard of. */
static bool listens_to(const watch *self, event which)
{
    return !self->is_at_brink && !self->is_closed && !self->slots[TRACE].is_too_frequent &&
           !self->slots[which].is_too_frequent;
}

/* A program that kept the original jit.attach can still take our place. */
static void notice_displacement(watch *self, event which)
{
    lua_State *lua = self->aside;
    struct slot *slot = &self->slots[which];
    lua_rawgeti(lua, LUA_REGISTRYINDEX, self->handlers);
    lua_rawgeti(lua, -1, slot->key);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, slot->next);
    if (slot->is_ours && lua_tocfunction(lua, -2) != events[which].handler &&
        lua_isfunction(lua, -2) && !lua_rawequal(lua, -1, -2)) {
        slot->is_ours = false;
        self->traces.exits.misses_traces |= which == TRACE;
        events[which].miss("Events are no longer counted: the program kept jit.attach from before "
                           "require(\"jittop\"). Require jittop first.");
    }
    lua_pop(lua, 3);
}

/* Puts our handlers in LuaJIT's table, or the program's where we do not listen. A key never leaves
 * the table, since `false` stands for no handler, and so this allocates nothing. */
static void place_handlers(watch *self)
{
    lua_State *lua = self->aside;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, self->handlers);
    for (event which = 0; which < EVENTS; which++) {
        const struct slot *slot = &self->slots[which];
        int handler = listens_to(self, which) ? slot->own : slot->next;
        notice_displacement(self, which);
        if (!slot->is_ours)
            continue;
        if (handler == LUA_REFNIL)
            lua_pushboolean(lua, false);
        else
            lua_rawgeti(lua, LUA_REGISTRYINDEX, handler);
        lua_rawseti(lua, -2, slot->key);
    }
    lua_pop(lua, 1);
    self->has_missed_traces |= !listens_to(self, TRACE);
}

static void step_aside(watch *self, const char *why)
{
    place_handlers(self);
    for (event which = 0; which < EVENTS; which++)
        if (self->slots[which].is_ours && !listens_to(self, which))
            events[which].miss(why);
}

/* LuaJIT remembers which events had no handler. Where that memory cannot be reached, they stay
 * unheard. */
static void step_in(watch *self)
{
    place_handlers(self);
    if (self->traces.vm.compiler)
        self->traces.vm.global->events = LOOK_FOR_HANDLERS;
}

static void on_allocator(void *data, bool is_at_brink)
{
    watch *self = data;
    bool has_changed = is_at_brink != self->is_at_brink;
    self->is_at_brink = is_at_brink;
    for (struct slot *slot = self->slots; slot < self->slots + EVENTS; slot++) {
        if (slot->is_too_frequent && allowance_is_restored(&slot->allowance)) {
            slot->is_too_frequent = false;
            has_changed = true;
        }
    }
    brink_want_ticks(self->brink,
                     self->slots[TRACE].is_too_frequent || self->slots[TRACE_EXIT].is_too_frequent);
    if (has_changed && is_at_brink)
        step_aside(self, "Counts are a lower bound: they pause while a Lua stack is at its "
                         "largest size, where an event could crash LuaJIT.");
    else if (has_changed)
        step_in(self);
}

static void begin_event(watch *self, lua_State *lua, event which)
{
    struct slot *slot = &self->slots[which];
    start_after_fork(lua);
    if (self->has_missed_traces && listens_to(self, TRACE)) {
        self->has_missed_traces = false;
        traces_catch_up(&self->traces);
    }
    /* A pause would save little while the program listens too, as it does under -jv. */
    bool may_pause = !self->options.spares_no_cost && self->slots[TRACE].next == LUA_REFNIL &&
                     slot->next == LUA_REFNIL;
    if (may_pause && !allowance_spend(&slot->allowance)) {
        slot->is_too_frequent = true;
        brink_want_ticks(self->brink, true);
        step_aside(self, "Counts are a lower bound: events came so often that counting them all "
                         "would slow the program. \"jittop run --exact\" counts them all.");
    }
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
    begin_event(self, lua, TRACE);
    traces_handle(&self->traces, lua);
    return pass_on(self, lua, TRACE);
}

static int on_trace_exit(lua_State *lua)
{
    watch *self = this_watch(lua);
    begin_event(self, lua, TRACE_EXIT);
    notice_displacement(self, TRACE);
    exits_count(&self->traces.exits, &self->traces.vm, (unsigned)lua_tointeger(lua, 1),
                (unsigned)lua_tointeger(lua, 2));
    return pass_on(self, lua, TRACE_EXIT);
}

/* Pops the program's new handler, or anything else for none. */
static void set_next(watch *self, lua_State *lua, event which)
{
    if (!lua_isfunction(lua, -1)) {
        lua_pop(lua, 1);
        lua_pushnil(lua);
    }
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
        lua_rawgeti(lua, LUA_REGISTRYINDEX, self->slots[which].next);
        if (name ? strcmp(name, events[which].name) == 0 : lua_rawequal(lua, 1, -1)) {
            lua_pushvalue(lua, name ? 1 : 2);
            set_next(self, lua, which);
        }
        lua_pop(lua, 1);
    }
    lua_rawgeti(lua, LUA_REGISTRYINDEX, self->original_attach);
    lua_insert(lua, 1);
    lua_call(lua, 2, 0);
    place_handlers(self);
    return 0;
}

/* Later finalizers may still cause events, which go to the program's handlers alone. */
static int close_watch(lua_State *lua)
{
    watch *self = this_watch(lua);
    self->is_closed = true;
    place_handlers(self);
    if (self->brink)
        brink_close(self->brink, lua);
    traces_close(&self->traces, self->options.ends_with_process);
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
    struct slot *slot = &self->slots[which];
    slot->key = key_of(events[which].name);
    slot->allowance.spacing = events[which].spacing;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, self->handlers);
    lua_rawgeti(lua, -1, slot->key);
    set_next(self, lua, which);
    lua_pop(lua, 1);

    push_method(lua, owner, events[which].handler);
    slot->own = luaL_ref(lua, LUA_REGISTRYINDEX);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, self->original_attach);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, slot->own);
    lua_pushstring(lua, events[which].name);
    lua_call(lua, 2, 0);
    slot->is_ours = true;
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
    self->aside = lua_newthread(lua);
    luaL_ref(lua, LUA_REGISTRYINDEX);
    lua_newtable(lua);
    push_method(lua, owner, close_watch);
    lua_setfield(lua, -2, "__gc");
    traces_open(&self->traces, lua, options.counts_exits);
    lua_setmetatable(lua, owner);
    self->brink = brink_open(lua, on_allocator, self);
    if (!self->brink)
        luaL_error(lua, "not enough memory");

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
