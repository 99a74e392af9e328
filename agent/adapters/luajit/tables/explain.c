#include "explain.h"

#include "agent/adapters/common/declare.h"

static const struct {
    const char *table, *row, *text;
} help[] = {
    {"code", "root trace", "Machine code for the first path through a hot loop or function."},
    {"code", "side trace", "Machine code for branches that left a trace often enough."},
    {"code", "stitched trace", "Machine code that goes on after a call that cannot be compiled."},
    {BLACKLISTED_LOOPS, NULL, "Hot loops that stay interpreted for good, and their last abort."},
    {BLACKLISTED_FUNCTIONS, NULL, "Hot functions that start no trace, and their last abort."},
    {FALLBACKS, NULL, "Hot branches that failed to compile. They go on exiting, uncounted."},
    {OBSTACLES, NULL, "What keeps a loop, a function or a branch from being compiled."},
};

/* Raising one limit alone only leads to the other, so the advice names both. */
#define ROOMY_LIMITS                                                                               \
    "luajit -Omaxmcode=65536 -Omaxtrace=65000, or jit.opt.start(\"maxmcode=65536\", "              \
    "\"maxtrace=65000\")."

#define FLUSHING_CALLS "symbol=jit.flush|debug.setmetatable|jit.profile.*"

/* A large program may fill the cache once or twice while it warms up. */
#define REPEATED_FLUSHES                                                                           \
    .table = "counters", .limit = 3, .window = 60, .measure = JITTOP_GROWTH, .min_share = 0.05,    \
    .flags = JITTOP_TOTAL, .cost = "cause=repeated-flushes",                                       \
    .hides = "repeated-flushes|exit-storm|endless-compiling"

static const jittop_rule rules[] = {
    {.id = "no-code-addresses",
     .row = "flushes without addresses",
     REPEATED_FLUSHES,
     .message = "No address is free for machine code, so traces are thrown away",
     .advice = "LuaJIT needs memory within 1 GB of its own code, and other mappings have taken "
               "it. Take one large area first thing: jit.opt.start(\"sizemcode=16384\", "
               "\"maxmcode=16384\"), then run any hot loop. Or link LuaJIT as a shared library "
               "if it is static, or the reverse."},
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
     .blame = FLUSHING_CALLS,
     .message = "The program flushed all code {value} times in {window}",
     .advice = "The JIT keeps starting over. Look for jit.flush(), a profiler that starts and "
               "stops, or debug.setmetatable on a basic type."},
    {.id = "repeated-flushes",
     .row = FLUSHES,
     REPEATED_FLUSHES,
     .blame = FLUSHING_CALLS,
     .message = "All code was flushed {value} times in {window}, with no limit seen to be reached",
     .advice = "The JIT keeps starting over. Look for jit.flush(), a profiler that starts and "
               "stops, or debug.setmetatable on a basic type. \"jittop run\" tells the cause."},
    /* This serves without samples. With them, the reader's rule of this id takes its place. */
    {.id = "blacklisted-loop",
     .table = OBSTACLES,
     .where = "blocks=loop & reason!=" SECOND_HAND,
     .by = "file line",
     .limit = 1,
     .measure = JITTOP_VALUE,
     .cost = "cause=blacklisted-loop",
     .min_share = 0.1,
     .message = BLOCKED_LOOP_MESSAGE,
     .advice = "{reason.help}"},
    /* This replaces the general rule, which would take a busy collector's exits for a fault. */
    {.id = "exit-storm",
     .table = "exits",
     .row = FAILED_GUARD,
     .limit = 50000,
     .window = 5,
     .measure = JITTOP_GROWTH,
     .cost = "symbol=" TRACE_EXIT_SYMBOL,
     .message = "{place} left its trace {value} times in {window}",
     .advice = "This exit gets no side trace. Look for a jit.off() that came after this code was "
               "compiled; jit.flush() then removes the trace."},
};

void luajit_explain(void)
{
    for (size_t i = 0; i < LENGTH(help); i++)
        jittop_describe(help[i].table, help[i].row, JITTOP_COUNT, help[i].text);
    DECLARE_RULES(rules);
}
