#include "statistics.h"

#include <jittop.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* Raising one limit alone only leads to the other, so the advice names both. */
#define ROOMY_LIMITS                                                                               \
    "luajit -Omaxmcode=65536 -Omaxtrace=65000, or jit.opt.start(\"maxmcode=65536\", "              \
    "\"maxtrace=65000\")."

const char *const trace_kind_names[TRACE_KINDS] = {
    [ROOT_TRACE] = "root trace",
    [SIDE_TRACE] = "side trace",
    [STITCHED_TRACE] = "stitched trace",
};

static const struct {
    const char *name, *help;
} counters[COUNTERS] = {
    [TRACES_STARTED] = {"traces started", "Attempts to record and compile a hot path."},
    [TRACES_COMPILED] = {"traces compiled", "Attempts that became machine code."},
    [TRACES_ABORTED] = {"traces aborted", "Attempts that were given up; see the aborts table."},
    [FLUSHES] = {"flushes", "Times that all compiled code was thrown away."},
    [FLUSHES_AT_MAXMCODE] = {"flushes at maxmcode",
                             "Flushes because there was no more room for machine code."},
    [FLUSHES_AT_MAXTRACE] = {"flushes at maxtrace",
                             "Flushes because the number of traces reached its limit."},
    [FLUSHES_ON_REQUEST] = {"flushes on request",
                            "Flushes by jit.flush, a profiler, or a basic type's new metatable."},
};

static const struct {
    const char *table, *row, *text;
} help[] = {
    {"code", "root trace", "Machine code for the first path through a hot loop or function."},
    {"code", "side trace", "Machine code for branches that left a trace often enough."},
    {"code", "stitched trace", "Machine code that goes on after a call that cannot be compiled."},
    {"exits", NULL, "Where the interpreter took over. An exit stops once it has a side trace."},
    {"exits", FAILED_GUARD, "A branch, a type or a table differed from what was recorded."},
    {"exits", COLLECTOR, "The garbage collector had to leave the trace to finish a cycle."},
    {"exits", UNRESOLVED, "Exits whose place is not known; the note above says why."},
    {"exits", "TGETS", "The interpreter went on at the read of a field, as in t.name."},
    {"exits", "TGETV", "The interpreter went on at a read with a variable key, as in t[k]."},
    {"exits", "TGETB", "The interpreter went on at a read with a small index, as in t[1]."},
    {"exits", "GGET", "The interpreter went on at the read of a global."},
    {"exits", "UGET", "The interpreter went on at the read of an outer function's local."},
    {"exits", "MOV", "The interpreter went on at the copy of a local, often to begin a call."},
    {"exits", "KPRI", "The interpreter went on at a constant nil, true or false."},
    {"exits", "TNEW", "The interpreter went on at the creation of a table."},
    {"exits", "ITERC", "The interpreter went on at the call of a for loop's iterator."},
    {"exits", "ITERN", "The interpreter went on at the next step of a loop over pairs."},
    {"exits", "RET0", "The interpreter went on at a return without a value."},
    {"exits", "RET1", "The interpreter went on at the return of one value."},
    {"timers", "compile", "Recording, optimising and assembling traces, aborted ones included."},
    {ABORTS, NULL, "Why LuaJIT gave up on a trace. NYI: not yet implemented in the compiler."},
    {ABORTS, "NYI: bytecode FNEW", "Creating a closure cannot be compiled; create it only once."},
    {ABORTS, "NYI: bytecode UCLO", "Leaving a block whose locals a closure holds is not compiled."},
    {ABORTS, "NYI: bytecode VARG", "This use of \"...\" cannot be compiled; name the parameters."},
    {ABORTS, "inner loop in root trace", "Mostly harmless: the inner loop is compiled first."},
    {ABORTS, "leaving loop in root trace", "The loop ended while it was recorded: it is short."},
    {ABORTS, "blacklisted", "The trace ran into a blacklisted loop or function."},
    {ABORT_SITES, NULL, "The line at which LuaJIT gave up on a trace, and why."},
    {BLACKLISTED_LOOPS, NULL, "Hot loops that stay interpreted for good, and their last abort."},
    {BLACKLISTED_FUNCTIONS, NULL, "Hot functions that start no trace, and their last abort."},
    {FALLBACKS, NULL, "Hot branches that failed to compile. They go on exiting, uncounted."},
};

/* A large program may fill the cache once or twice while it warms up. */
#define REPEATED_FLUSHES .table = "counters", .limit = 3, .window = 60, .measure = JITTOP_GROWTH

static const jittop_rule rules[] = {
    {.id = "maxmcode-flushes",
     .row = "flushes at maxmcode",
     REPEATED_FLUSHES,
     .message = "All code was flushed {value} times in {window}: maxmcode is too low",
     .advice = "The JIT keeps starting over. Raise maxmcode (in KB), and maxtrace with "
               "it: " ROOMY_LIMITS},
    {.id = "maxtrace-flushes",
     .row = "flushes at maxtrace",
     REPEATED_FLUSHES,
     .message = "All code was flushed {value} times in {window}: maxtrace is too low",
     .advice = "The JIT keeps starting over. Raise maxtrace, and maxmcode (in KB) with "
               "it: " ROOMY_LIMITS},
    {.id = "requested-flushes",
     .row = "flushes on request",
     REPEATED_FLUSHES,
     .message = "The program flushed all code {value} times in {window}",
     .advice = "The JIT keeps starting over. Look for jit.flush(), a profiler that starts and "
               "stops, or debug.setmetatable on a basic type."},
    {.id = "blacklisted-loop",
     .table = BLACKLISTED_LOOPS,
     .limit = 1,
     .measure = JITTOP_VALUE,
     .message = "Blacklisted hot loop {row}",
     .advice = "LuaJIT gave up on this loop, which now stays in the interpreter. Move what aborts "
               "its trace out of it: FNEW and UCLO mean a closure, VARG means \"...\"."},
    /* Replaces the general rule, which would take a busy collector's exits for a fault. */
    {.id = "exit-storm",
     .table = "exits",
     .row = FAILED_GUARD,
     .limit = 50000,
     .window = 5,
     .measure = JITTOP_GROWTH,
     .message = "{value} exits in {window} at {row}",
     .advice = "This exit gets no side trace. Look for a jit.off() that came after this code was "
               "compiled; jit.flush() then removes the trace."},
};

static void declare_notes(bool counts_exits)
{
    jittop_note("opcodes", "LuaJIT does not count the opcodes that it executes.");
    if (counts_exits)
        jittop_note(NULL, "Exits are counted, which slows each a little; --light leaves them out.");
    else
        jittop_note("exits", "Exits are not counted with --light; run without it to see them.");
}

void statistics_declare(statistics *self, bool counts_exits)
{
    for (size_t i = 0; i < COUNTERS; i++) {
        self->counters[i] = jittop_counter(counters[i].name);
        jittop_describe("counters", counters[i].name, JITTOP_COUNT, counters[i].help);
    }
    for (size_t i = 0; i < TRACE_KINDS; i++)
        jittop_code_free(trace_kind_names[i], 0);
    for (size_t i = 0; i < LENGTH(help); i++)
        jittop_describe(help[i].table, help[i].row, JITTOP_COUNT, help[i].text);
    for (size_t i = 0; i < LENGTH(rules); i++)
        jittop_add_rule(&rules[i]);

    self->compile_time = jittop_timer("compile", NULL);
    jittop_ratio("abort ratio", counters[TRACES_ABORTED].name, counters[TRACES_STARTED].name);
    jittop_describe("counters", "abort ratio", JITTOP_PERCENT,
                    "The share of attempts that were given up. Some always are.");
    declare_notes(counts_exits);
}

void statistics_count(const statistics *self, counter which)
{
    jittop_add_atomic(self->counters[which], 1);
}

bool statistics_has_any(const statistics *self, counter which)
{
    return __atomic_load_n(self->counters[which], __ATOMIC_RELAXED) > 0;
}

void statistics_tally(const char *table, const char *key)
{
    jittop_add_atomic(jittop_tally(table, key), 1);
}
