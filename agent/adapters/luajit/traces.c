#include "traces.h"

#include <string.h>

#include <jittop.h>
#include <lauxlib.h>

#include "labels.h"

/* The arguments of a "trace" event. A start and an abort differ in the last two. */
enum { WHAT = 1, NUMBER, FUNCTION, POSITION, PARENT, PARENT_EXIT };
enum { REASON = PARENT, DETAIL = PARENT_EXIT };

enum { DEFAULT_MAXTRACE = 1000 };

void traces_open(traces *self, lua_State *lua, bool counts_exits)
{
    vm_open(&self->vm, lua);
    statistics_declare(&self->statistics, counts_exits);
    self->counts_exits = counts_exits;
    self->main_thread = lua_pushthread(lua) ? lua : NULL;
    lua_pop(lua, 1);
    lua_pushboolean(lua, false);
    self->attempt.function = luaL_ref(lua, LUA_REGISTRYINDEX);

    if (!self->vm.has_names)
        jittop_note(NULL, "Opcodes and abort reasons show as numbers: add the folder that holds "
                          "LuaJIT's jit/vmdef.lua to LUA_PATH.");
    if (vm_has_trace(&self->vm, lua, 1))
        jittop_note("code", "Traces from before require(\"jittop\") are not counted, and their "
                            "exits are unresolved: require it first.");
    else if ((self->has_idle_note = !statistics_has_any(&self->statistics, TRACES_STARTED)))
        jittop_note("code", "No trace has been started: no loop is hot yet, or the JIT is off. "
                            "Look for -joff or jit.off().");
}

static unsigned event_position(lua_State *lua)
{
    return (unsigned)lua_tointeger(lua, POSITION);
}

/* Ends the attempt, and pushes the function in which it started. Returns that one's index. */
static int end_attempt(traces *self, lua_State *lua)
{
    self->attempt.active = false;
    jittop_add_atomic(self->statistics.compile_time, stopwatch_read(&self->attempt.stopwatch));
    lua_rawgeti(lua, LUA_REGISTRYINDEX, self->attempt.function);
    lua_pushboolean(lua, false);
    lua_rawseti(lua, LUA_REGISTRYINDEX, self->attempt.function);
    return lua_gettop(lua);
}

static void on_start(traces *self, lua_State *lua)
{
    attempt *next = &self->attempt;
    if (self->has_idle_note)
        jittop_note("code", NULL);
    self->has_idle_note = false;
    next->active = true;
    if (lua_isnoneornil(lua, PARENT))
        next->kind = ROOT_TRACE;
    else
        next->kind = lua_tointeger(lua, PARENT_EXIT) < 0 ? STITCHED_TRACE : SIDE_TRACE;
    next->position = event_position(lua);
    if (next->kind == ROOT_TRACE)
        next->bytecode = vm_bytecode(&self->vm, lua, FUNCTION, next->position);
    lua_pushvalue(lua, FUNCTION);
    lua_rawseti(lua, LUA_REGISTRYINDEX, next->function);
    statistics_count(&self->statistics, TRACES_STARTED);
    stopwatch_start(&next->stopwatch);
}

static void on_stop(traces *self, lua_State *lua)
{
    const attempt *done = &self->attempt;
    int start = end_attempt(self, lua);
    int number = (int)lua_tointeger(lua, NUMBER);
    if (!self->vm.layout_checked) {
        vm_check_layout(&self->vm, lua, number, start, done->position);
        if (!self->vm.layout_known && self->counts_exits)
            jittop_note("exits", "Exits are counted but not located: that needs a 64-bit LuaJIT "
                                 "2.1 in its default GC64 mode.");
    }
    if (self->counts_exits)
        exits_add_trace(&self->exits, &self->vm, (unsigned)number, done->bytecode);

    trace_summary trace = vm_newest_trace(&self->vm, lua, number);
    jittop_code_add(trace_kind_names[done->kind], trace.bytes);
    statistics_count(&self->statistics, TRACES_COMPILED);
    self->live_bytes[done->kind] += trace.bytes;
    self->last_outcome = COMPILED;
    if (number > self->highest_number)
        self->highest_number = number;
    if (trace.falls_back) {
        label line;
        place where = vm_place(&self->vm, lua, start, done->position);
        statistics_tally(FALLBACKS, label_add_line(label_clear(&line), where));
    }
}

/* Blacklisting has no event. It shows in the bytecode at which the aborted trace started. */
static void check_blacklist(const traces *self, lua_State *lua, int start, const char *reason,
                            const char *line)
{
    const attempt *failed = &self->attempt;
    if (failed->kind != ROOT_TRACE ||
        vm_bytecode(&self->vm, lua, start, failed->position) == failed->bytecode)
        return;

    label row;
    label_add_line(label_clear(&row), vm_place(&self->vm, lua, start, failed->position));
    label_add(&row, ": ");
    label_add(&row, reason);
    label_add(&row, " at ");
    label_add(&row, line);
    statistics_tally(failed->position == 0 ? BLACKLISTED_FUNCTIONS : BLACKLISTED_LOOPS, row.text);
}

static void on_abort(traces *self, lua_State *lua)
{
    int start = end_attempt(self, lua);
    label reason, site;
    label_add_abort(label_clear(&reason), &self->vm, lua, REASON, DETAIL);
    label_add_line(label_clear(&site), vm_place(&self->vm, lua, FUNCTION, event_position(lua)));
    check_blacklist(self, lua, start, reason.text, site.text);

    label_add(&site, ": ");
    statistics_tally(ABORT_SITES, label_add(&site, reason.text));
    statistics_tally(ABORTS, reason.text);
    statistics_count(&self->statistics, TRACES_ABORTED);
    self->last_outcome = strstr(reason.text, "allocate mcode") ? OUT_OF_ROOM : ABORTED;
}

static bool is_lua_frame(lua_State *lua, lua_Debug *frame)
{
    return lua_getinfo(lua, "S", frame) && strcmp(frame->what, "C") != 0;
}

/* The compiler interrupts Lua code to flush, while a request comes from a C function. */
static bool compiler_is_flushing(const traces *self, lua_State *lua)
{
    lua_Debug frame;
    if (lua_getstack(lua, 1, &frame))
        return is_lua_frame(lua, &frame);
    /* Newer versions run handlers on a thread of their own. The main thread still tells, unless it
     * is waiting for a coroutine. */
    lua_State *main_thread = self->main_thread;
    if (main_thread == lua)
        return false;
    return (main_thread && lua_getstack(main_thread, 0, &frame) &&
            is_lua_frame(main_thread, &frame)) ||
           self->highest_number >= DEFAULT_MAXTRACE;
}

static counter cause_of_flush(const traces *self, lua_State *lua)
{
    if (self->last_outcome == OUT_OF_ROOM)
        return FLUSHES_AT_MAXMCODE;
    if (!compiler_is_flushing(self, lua))
        return FLUSHES_ON_REQUEST;
    /* An abort frees a trace number, so it was no lack of those, whatever its reason is called. */
    return self->last_outcome == ABORTED ? FLUSHES_AT_MAXMCODE : FLUSHES_AT_MAXTRACE;
}

void traces_free_code(traces *self)
{
    for (int kind = 0; kind < TRACE_KINDS; kind++) {
        jittop_code_free(trace_kind_names[kind], self->live_bytes[kind]);
        self->live_bytes[kind] = 0;
    }
}

static void on_flush(traces *self, lua_State *lua)
{
    if (self->attempt.active) /* It gets no abort of its own. */
        end_attempt(self, lua);
    statistics_count(&self->statistics, FLUSHES);
    statistics_count(&self->statistics, cause_of_flush(self, lua));
    traces_free_code(self);
    self->highest_number = 0;
    self->last_outcome = COMPILED;
}

void traces_handle(traces *self, lua_State *lua)
{
    int arguments = lua_gettop(lua);
    const char *what = lua_tostring(lua, WHAT);
    if (strcmp(what, "start") == 0)
        on_start(self, lua);
    else if (strcmp(what, "flush") == 0)
        on_flush(self, lua);
    else if (!self->attempt.active)
        return; /* It started before the module was loaded. */
    else if (strcmp(what, "stop") == 0)
        on_stop(self, lua);
    else if (strcmp(what, "abort") == 0)
        on_abort(self, lua);
    lua_settop(lua, arguments);
}
