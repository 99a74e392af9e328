#include "tables.h"

#include <stdio.h>

#include "agent/adapters/common/declare.h"

const char *const luajit_trace_kinds[TRACE_KINDS] = {
    [ROOT_TRACE] = "root trace",
    [SIDE_TRACE] = "side trace",
    [STITCHED_TRACE] = "stitched trace",
};

static const struct help flush_counters[CAUSE_UNKNOWN] = {
    [AT_MAXMCODE] = {"flushes at maxmcode", "Flushes because machine code reached its limit."},
    [AT_MAXTRACE] = {"flushes at maxtrace",
                     "Flushes because the number of traces reached its limit."},
    [ON_REQUEST] = {"flushes on request",
                    "Flushes by jit.flush, a profiler, or a basic type's new metatable."},
    [WITHOUT_ADDRESSES] = {"flushes without addresses",
                           "Flushes because no memory near LuaJIT's own code could be mapped."},
};

#define BLACKLIST_LABELS "name", "file", "line", "reason", "abort_file", "abort_line"

/* The label "name" packs the others into one text. */
static const jittop_table tables[] = {
    {.name = ABORT_SITES,
     .labels = {"name", "file", "line", "reason"},
     .values = {{.name = "count"}}},
    {.name = BLACKLISTED_LOOPS, .labels = {BLACKLIST_LABELS}, .values = {{.name = "count"}}},
    {.name = BLACKLISTED_FUNCTIONS, .labels = {BLACKLIST_LABELS}, .values = {{.name = "count"}}},
    {.name = FALLBACKS, .labels = {"name", "file", "line"}, .values = {{.name = "count"}}},
    {.name = OBSTACLES,
     .labels = {"function", "file", "line", "cause", "blocks", "reason"},
     .values = {{.name = "count"}}},
};

void luajit_add_tables(bool sees_every_flush)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        jittop_add_table(&tables[i]);
    jittop_counter(FLUSHES);
    jittop_describe("counters", FLUSHES, JITTOP_COUNT,
                    "Times that all compiled code was thrown away.");
    for (size_t i = 0; sees_every_flush && i < COUNT_OF(flush_counters); i++)
        jittop_counter(flush_counters[i].name);
    DECLARE_HELP("counters", flush_counters);
}

void luajit_count_flush(enum flush_cause cause)
{
    jittop_add_atomic(jittop_counter(FLUSHES), 1);
    if (cause != CAUSE_UNKNOWN)
        jittop_add_atomic(jittop_counter(flush_counters[cause].name), 1);
}

uint64_t *luajit_abort_site(const struct place_names *site, const char *reason)
{
    char name[2 * LABEL_SIZE];
    snprintf(name, sizeof name, "%s: %s", site->origin, reason);
    const char *labels[] = {name, label_or_none(site->file), label_or_none(site->line), reason};
    return jittop_cell(ABORT_SITES, "count", labels, COUNT_OF(labels));
}

void luajit_count_fallback(const struct place_names *start)
{
    const char *labels[] = {start->origin, label_or_none(start->file), label_or_none(start->line)};
    jittop_add_atomic(jittop_cell(FALLBACKS, "count", labels, COUNT_OF(labels)), 1);
}

uint64_t *luajit_blacklisted(enum blocked what, const struct place_names *start, const char *reason,
                             const struct place_names *site)
{
    char name[3 * LABEL_SIZE];
    snprintf(name, sizeof name, "%s: %s%s%s", start->origin, reason, site ? " at " : "",
             site ? site->origin : "");
    const char *labels[] = {name,
                            label_or_none(start->file),
                            label_or_none(start->line),
                            reason,
                            site ? label_or_none(site->file) : NULL,
                            site ? label_or_none(site->line) : NULL};
    return jittop_cell(what == BLOCKED_LOOP ? BLACKLISTED_LOOPS : BLACKLISTED_FUNCTIONS, "count",
                       labels, COUNT_OF(labels));
}

static void set_obstacle(const char *function, enum blocked what, const struct reason *reason,
                         const struct place_names *culprit)
{
    static const char *const blocked[] = {"loop", "function", "branch"};
    const char *labels[] = {function,
                            label_or_none(culprit->file),
                            label_or_none(culprit->line),
                            reason->cause,
                            blocked[what],
                            reason->text};
    jittop_set(jittop_cell(OBSTACLES, "count", labels, COUNT_OF(labels)), 1);
}

/* The place is the line to change. The function is one that stays interpreted for it, as does that
 * of the line itself when a loop calls it. */
void luajit_list_obstacle(enum blocked what, const struct place_names *start,
                          const struct reason *reason, const struct place_names *site)
{
    const struct place_names *culprit = reason->has_culprit && site && *site->file ? site : start;
    jittop_describe(OBSTACLES, reason->text, JITTOP_COUNT, reason->advice);
    set_obstacle(start->function, what, reason, culprit);
    if (what == BLOCKED_LOOP)
        set_obstacle(culprit->function, what, reason, culprit);
}

/* ---- Help and rules -------------------------------------------------------------------------- */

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
    for (size_t i = 0; i < COUNT_OF(help); i++)
        jittop_describe(help[i].table, help[i].row, JITTOP_COUNT, help[i].text);
    DECLARE_RULES(rules);
}
