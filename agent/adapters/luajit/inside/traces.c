#include "traces.h"

#include <stdlib.h>
#include <string.h>

#include <jittop.h>
#include <lauxlib.h>

#include "agent/adapters/common/clock.h"

/* The arguments of a "trace" event. A start and an abort differ in the last two. */
enum { WHAT = 1, NUMBER, FUNCTION, POSITION, PARENT, PARENT_EXIT };
enum { REASON = PARENT, DETAIL = PARENT_EXIT };

/* A fallback has no reason of its own. It follows the last of a few aborts at the same exit. */
struct failed_exit {
    unsigned exit;
    const struct reason *reason;
    uint64_t site_key;
    struct place_names site;
};

enum { FAILED_EXITS = 31 };

void traces_open(traces *self, lua_State *lua, bool counts_exits)
{
    vm_open(&self->vm, lua);
    statistics_declare(&self->statistics, counts_exits);
    self->counts_exits = counts_exits;
    self->next_flush = ON_REQUEST;
    lua_pushboolean(lua, false);
    self->attempt.function = luaL_ref(lua, LUA_REGISTRYINDEX);

    if (!self->vm.has_names)
        jittop_note(NULL, "Abort reasons show as numbers: add the folder that holds "
                          "LuaJIT's jit/vmdef.lua to LUA_PATH.");
    self->has_earlier_traces = vm_has_trace(&self->vm, lua, 1);
    if (self->has_earlier_traces)
        jittop_note("code", "Traces from before require(\"jittop\") are not counted: require it "
                            "first.");
}

static unsigned event_position(lua_State *lua)
{
    return (unsigned)lua_tointeger(lua, POSITION);
}

/* The CPU clock takes a system call, so it is read about this often at most. */
enum { CPU_CLOCK_PERIOD = 1000000 };

/* LuaJIT runs the program while it records, so a call that blocks, such as poll through the FFI,
 * would pass for compiling on a plain clock. */
static uint64_t time_of(const attempt *ended)
{
    uint64_t elapsed = clock_nanoseconds(CLOCK_MONOTONIC) - ended->started;
    if (elapsed <= CPU_CLOCK_PERIOD)
        return elapsed;
    uint64_t busy = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - ended->cpu;
    return busy < elapsed ? busy : elapsed;
}

/* Ends the attempt, and pushes the function in which it started. Returns that one's index. */
static int end_attempt(traces *self, lua_State *lua)
{
    self->attempt.active = false;
    jittop_add_atomic(self->statistics.compile_time, time_of(&self->attempt));
    lua_rawgeti(lua, LUA_REGISTRYINDEX, self->attempt.function);
    lua_pushboolean(lua, false);
    lua_rawseti(lua, LUA_REGISTRYINDEX, self->attempt.function);
    return lua_gettop(lua);
}

static void on_start(traces *self, lua_State *lua)
{
    attempt *next = &self->attempt;
    self->next_flush = ON_REQUEST;
    next->active = true;
    if (lua_isnoneornil(lua, PARENT))
        next->kind = ROOT_TRACE;
    else
        next->kind = lua_tointeger(lua, PARENT_EXIT) < 0 ? STITCHED_TRACE : SIDE_TRACE;
    next->exit =
        (unsigned)lua_tointeger(lua, PARENT) << 16 | (uint16_t)lua_tointeger(lua, PARENT_EXIT);
    next->position = event_position(lua);
    if (next->kind == ROOT_TRACE)
        next->bytecode = vm_bytecode(&self->vm, lua, FUNCTION, next->position);
    lua_pushvalue(lua, FUNCTION);
    lua_rawseti(lua, LUA_REGISTRYINDEX, next->function);
    jittop_add_atomic(self->statistics.counters[TRACES_STARTED], 1);
    next->started = clock_nanoseconds(CLOCK_MONOTONIC);
    if (next->started - next->cpu_read_at > CPU_CLOCK_PERIOD) {
        next->cpu = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
        next->cpu_read_at = next->started;
    }
}

static struct place place_in(traces *self, lua_State *lua, int function, unsigned position)
{
    return places_admit(&self->vm.places, vm_place(&self->vm, lua, function, position));
}

static void name_place(traces *self, lua_State *lua, int function, unsigned position,
                       struct place_names *names)
{
    places_name(&self->vm.places, place_in(self, lua, function, position), names);
}

static void count_fallback(traces *self, lua_State *lua, int function)
{
    const attempt *done = &self->attempt;
    struct place_names start;
    name_place(self, lua, function, done->position, &start);
    luajit_count_fallback(&start);

    const struct failed_exit *failed =
        self->failed_exits ? &self->failed_exits[done->exit % FAILED_EXITS] : NULL;
    const struct compiler *compiler = self->vm.compiler;
    const struct trace *root = compiler ? vm_trace(&self->vm, compiler->newest.root) : NULL;
    if (root && root->children > luajit_parameter(compiler, MAXSIDE))
        luajit_list_obstacle(BLOCKED_BRANCH, &start, luajit_reason_named(TOO_MANY_BRANCHES), NULL);
    else if (failed && failed->exit == done->exit)
        luajit_list_obstacle(BLOCKED_BRANCH, &start, failed->reason, &failed->site);
}

static void on_stop(traces *self, lua_State *lua)
{
    const attempt *done = &self->attempt;
    int start = end_attempt(self, lua);
    int number = (int)lua_tointeger(lua, NUMBER);
    bool is_first = !self->vm.layout_checked;
    struct trace trace = vm_newest_trace(&self->vm, lua, number, start, done->position);
    if (is_first && !self->vm.layout_known && self->counts_exits)
        jittop_note("exits", "Exits are counted but not located: that needs a 64-bit LuaJIT 2.1 in "
                             "its default GC64 mode.");
    exits_forget_trace(&self->exits, (unsigned)number);
    jittop_code_add(luajit_trace_kinds[done->kind], trace.bytes);
    jittop_add_atomic(self->statistics.counters[TRACES_COMPILED], 1);
    self->live_bytes[done->kind] += trace.bytes;
    if (trace.link_type == LINKS_TO_INTERPRETER)
        count_fallback(self, lua, start);
}

/* Blacklisting has no event. It shows in the bytecode at which the aborted trace started, which
 * becomes the next opcode: FORL turns into IFORL. A loop over pairs first turns from ITERN into the
 * opcode before it, and is then tried again as a loop over any iterator. */
static bool is_now_blacklisted(const traces *self, lua_State *lua, int function)
{
    const attempt *failed = &self->attempt;
    return vm_bytecode(&self->vm, lua, function, failed->position) == failed->bytecode + 1;
}

static void remember_failed_exit(traces *self, const struct reason *reason, struct place site)
{
    if (!self->failed_exits)
        self->failed_exits = calloc(FAILED_EXITS, sizeof *self->failed_exits);
    if (!self->failed_exits)
        return;
    struct failed_exit *failed = &self->failed_exits[self->attempt.exit % FAILED_EXITS];
    uint64_t key = places_hash(&self->vm.places, site);
    if (failed->site_key != key)
        places_name(&self->vm.places, site, &failed->site);
    failed->site_key = key;
    failed->exit = self->attempt.exit;
    failed->reason = reason;
}

/* LuaJIT gives one reason both when another area would pass maxmcode and when it cannot map one. */
static enum flush_cause lack_of_room(const struct compiler *compiler)
{
    if (!compiler)
        return AT_MAXMCODE;
    uint64_t limit = (uint64_t)luajit_parameter(compiler, MAXMCODE) * 1024;
    return compiler->area && compiler->all_area_bytes + compiler->area_bytes > limit
               ? AT_MAXMCODE
               : WITHOUT_ADDRESSES;
}

/* Lists the obstacle of the attempt, unless the same one was listed lately. */
static void list_obstacle(traces *self, lua_State *lua, int function, enum blocked what,
                          const struct reason *reason, struct place where)
{
    places *known = &self->vm.places;
    struct place began = place_in(self, lua, function, self->attempt.position);
    uint64_t key = hash_number(places_hash(known, began), (uintptr_t)reason + what);
    struct recent_row *row = places_recent_row(known, hash_number(key, places_hash(known, where)));
    if (row->reason)
        return;
    struct place_names start, site;
    places_name(known, began, &start);
    places_name(known, where, &site);
    luajit_list_obstacle(what, &start, reason, &site);
    row->reason = reason;
}

static void count_failed_root(traces *self, lua_State *lua, int function,
                              const struct reason *reason, struct place where)
{
    const struct compiler *compiler = self->vm.compiler;
    enum blocked what = self->attempt.position == 0 ? BLOCKED_FUNCTION : BLOCKED_LOOP;
    bool is_blacklisted = is_now_blacklisted(self, lua, function);
    if (is_blacklisted ||
        (compiler && luajit_is_hopeless(luajit_penalty_at(compiler, compiler->newest.start))))
        list_obstacle(self, lua, function, what, reason, where);
    if (is_blacklisted) {
        struct place_names start, site;
        char text[LABEL_SIZE];
        name_place(self, lua, function, self->attempt.position, &start);
        places_name(&self->vm.places, where, &site);
        vm_word_abort(&self->vm, lua, REASON, DETAIL, text);
        jittop_add_atomic(luajit_blacklisted(what, &start, text, &site), 1);
    }
}

static const struct reason *count_abort(traces *self, lua_State *lua, struct place where)
{
    struct recent_row *row = places_recent_row(
        &self->vm.places, hash_number(places_hash(&self->vm.places, where),
                                      vm_abort_key(&self->vm, lua, REASON, DETAIL)));
    if (!row->cell) {
        struct place_names site;
        char text[LABEL_SIZE];
        places_name(&self->vm.places, where, &site);
        vm_word_abort(&self->vm, lua, REASON, DETAIL, text);
        row->cell = luajit_abort_site(&site, text);
        row->total = jittop_tally(ABORTS, text);
        row->reason = self->vm.has_names
                          ? luajit_reason_named(text)
                          : luajit_reason_numbered((unsigned)lua_tointeger(lua, REASON));
    }
    jittop_add_atomic(row->cell, 1);
    jittop_add_atomic(row->total, 1);
    jittop_add_atomic(self->statistics.counters[TRACES_ABORTED], 1);
    return row->reason;
}

static void on_abort(traces *self, lua_State *lua)
{
    const attempt *failed = &self->attempt;
    int function = end_attempt(self, lua);
    struct place where = place_in(self, lua, FUNCTION, event_position(lua));
    const struct reason *reason = count_abort(self, lua, where);

    if (reason == luajit_reason_numbered(NO_ROOM_FOR_CODE)) {
        self->next_flush = lack_of_room(self->vm.compiler);
    } else if (failed->kind == SIDE_TRACE) {
        remember_failed_exit(self, reason, where);
    } else if (failed->kind == STITCHED_TRACE) { /* LuaJIT tries these only once. */
        list_obstacle(self, lua, function, BLOCKED_BRANCH, reason, where);
    } else {
        count_failed_root(self, lua, function, reason, where);
    }
}

/* The compiler flushes just as it starts a trace. Where its state cannot be read, the stack tells:
 * it interrupts Lua code, while a request comes from a C function. */
static bool is_out_of_traces(const traces *self, lua_State *lua)
{
    lua_Debug frame;
    if (self->vm.compiler)
        return self->vm.compiler->phase == COMPILER_RECORDING && !self->attempt.active;
    return lua_getstack(lua, 1, &frame) && lua_getinfo(lua, "S", &frame) &&
           strcmp(frame.what, "C") != 0;
}

static void free_code(traces *self)
{
    for (int kind = 0; kind < TRACE_KINDS; kind++) {
        if (self->live_bytes[kind])
            jittop_code_free(luajit_trace_kinds[kind], self->live_bytes[kind]);
        self->live_bytes[kind] = 0;
    }
}

void traces_catch_up(traces *self)
{
    size_t bytes[TRACE_KINDS] = {0};
    self->attempt.active = false;
    exits_forget(&self->exits);
    if (!self->vm.layout_known)
        return;
    for (unsigned number = 1; number < self->vm.compiler->trace_slots; number++) {
        const struct trace *trace = vm_trace(&self->vm, number);
        if (trace)
            bytes[luajit_kind_of(trace)] += trace->bytes;
    }
    for (int kind = 0; kind < TRACE_KINDS; kind++) {
        if (bytes[kind] > self->live_bytes[kind])
            jittop_code_add(luajit_trace_kinds[kind], bytes[kind] - self->live_bytes[kind]);
        else
            jittop_code_free(luajit_trace_kinds[kind], self->live_bytes[kind] - bytes[kind]);
        self->live_bytes[kind] = bytes[kind];
    }
}

/* LuaJIT has no event for being turned off. Only the end of a process shows that no trace is to
 * come, since a server's master has none while its workers have many. */
void traces_close(traces *self, bool ends_process)
{
    if (!ends_process)
        free_code(self);
    else if (!self->has_earlier_traces &&
             !__atomic_load_n(self->statistics.counters[TRACES_STARTED], __ATOMIC_RELAXED))
        jittop_note("code", "This process started no trace: no loop was hot, or the JIT is off. "
                            "Look for -joff or jit.off().");
    vm_close(&self->vm);
    free(self->failed_exits);
    exits_forget(&self->exits);
}

static void on_flush(traces *self, lua_State *lua)
{
    if (self->next_flush == ON_REQUEST && is_out_of_traces(self, lua))
        self->next_flush = AT_MAXTRACE;
    luajit_count_flush(self->next_flush);
    self->next_flush = ON_REQUEST;
    if (self->attempt.active) /* It gets no abort of its own. */
        end_attempt(self, lua);
    free_code(self);
    for (size_t i = 0; self->failed_exits && i < FAILED_EXITS; i++)
        self->failed_exits[i].exit = 0;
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
        return; /* It started while nobody listened. */
    else if (strcmp(what, "stop") == 0)
        on_stop(self, lua);
    else if (strcmp(what, "abort") == 0)
        on_abort(self, lua);
    lua_settop(lua, arguments);
}
