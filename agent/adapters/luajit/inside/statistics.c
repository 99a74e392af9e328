#include "statistics.h"

#include <inttypes.h>
#include <stdio.h>

#include "../tables/tables.h"
#include "agent/adapters/common/declare.h"

static const struct help counters[COUNTERS] = {
    [TRACES_STARTED] = {"traces started", "Attempts to record and compile a hot path."},
    [TRACES_COMPILED] = {"traces compiled", "Attempts that became machine code."},
    [TRACES_ABORTED] = {"traces aborted", "Attempts that were given up; see the aborts table."},
};

static const struct help exit_help[] = {
    {NULL, "Where the interpreter took over. An exit stops once it has a side trace."},
    {FAILED_GUARD, "A branch, a type or a table differed from what was recorded."},
    {COLLECTOR, "The garbage collector had to leave the trace to finish a cycle."},
    {UNRESOLVED, "Exits whose place is not known; the note above says why."},
    {"TGETS", "The interpreter went on at the read of a field, as in t.name."},
    {"TGETV", "The interpreter went on at a read with a variable key, as in t[k]."},
    {"TGETB", "The interpreter went on at a read with a small index, as in t[1]."},
    {"GGET", "The interpreter went on at the read of a global."},
    {"UGET", "The interpreter went on at the read of an outer function's local."},
    {"MOV", "The interpreter went on at the copy of a local, often to begin a call."},
    {"KPRI", "The interpreter went on at a constant nil, true or false."},
    {"TNEW", "The interpreter went on at the creation of a table."},
    {"ITERC", "The interpreter went on at the call of a for loop's iterator."},
    {"ITERN", "The interpreter went on at the next step of a loop over pairs."},
    {"RET0", "The interpreter went on at a return without a value."},
    {"RET1", "The interpreter went on at the return of one value."},
};

/* The module sees every event, so where these have no rows, nothing happened. */
static const char *const complete_tables[] = {ABORTS, ABORT_SITES, BLACKLISTED_LOOPS,
                                              BLACKLISTED_FUNCTIONS, FALLBACKS};

static void describe(void)
{
    DECLARE_HELP("counters", counters);
    DECLARE_HELP("exits", exit_help);
    jittop_describe("counters", "abort ratio", JITTOP_PERCENT,
                    "The share of attempts that were given up. Some always are.");
    jittop_describe("timers", "compile", JITTOP_COUNT,
                    "Recording, optimising and assembling traces, aborted ones included.");
    jittop_describe(ABORTS, NULL, JITTOP_COUNT,
                    "Why LuaJIT gave up on a trace. NYI: not yet implemented in the compiler.");
    jittop_describe(ABORT_SITES, NULL, JITTOP_COUNT,
                    "The line at which LuaJIT gave up on a trace, and why.");
    luajit_describe_reasons(ABORTS);
    luajit_explain();
}

void statistics_declare(statistics *self, bool counts_exits)
{
    for (size_t i = 0; i < COUNTERS; i++)
        self->counters[i] = jittop_counter(counters[i].name);
    luajit_add_tables(true);
    for (size_t i = 0; i < TRACE_KINDS; i++)
        jittop_code_free(luajit_trace_kinds[i], 0);
    self->compile_time = jittop_timer("compile", NULL);
    jittop_ratio("abort ratio", counters[TRACES_ABORTED].name, counters[TRACES_STARTED].name);
    describe();

    for (size_t i = 0; i < COUNT_OF(complete_tables); i++)
        jittop_complete(complete_tables[i], 0);
    if (counts_exits)
        jittop_complete("exits", 0);
    else
        jittop_note("exits", "Exits are not counted with --light; run without it to see them.");
    jittop_note("opcodes", "LuaJIT does not count the opcodes that it executes.");
}

void statistics_note_lua_init(void)
{
    uint64_t started = *jittop_counter(counters[TRACES_STARTED].name);
    uint64_t compiled = *jittop_counter(counters[TRACES_COMPILED].name);
    char note[200];
    snprintf(note, sizeof note,
             "The counts include your LUA_INIT, which started %" PRIu64 " traces and compiled "
             "%" PRIu64 " before the program began.",
             started, compiled);
    if (started)
        jittop_note("code", note);
}

void statistics_miss_exits(const char *why)
{
    jittop_lower_bound("exits");
    jittop_note("exits", why);
}

void statistics_miss_traces(const char *why)
{
    static const char *const others[] = {"code", "counters", "timers"};
    for (size_t i = 0; i < COUNT_OF(complete_tables); i++)
        jittop_lower_bound(complete_tables[i]);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        jittop_lower_bound(others[i]);
    jittop_note("counters", why);
}
