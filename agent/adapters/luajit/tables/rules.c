#include "rules.h"

#include <fnmatch.h>
#include <string.h>

#include "agent/adapters/common/declare.h"

#define CPU "jittop.cpu"

static const jittop_table tables[] = {
    {.name = SAMPLES_AT_OBSTACLES,
     .labels = {"function", "file", "line", "cause", "finding", "reason"},
     .values = {{.name = "samples"}}},
    {.name = CALLS_TO_C,
     .labels = {"callee", "function", "file", "line"},
     .values = {{.name = "samples"}}},
};

#define MODE_IS_SET .table = MODES, .limit = 1, .measure = JITTOP_VALUE, .flags = JITTOP_TOTAL

/* The rule takes its place and its words from the line that has most of the cause's samples. */
#define OBSTACLE_OF(cause)                                                                         \
    .id = (cause), .table = SAMPLES_AT_OBSTACLES, .where = "finding=" cause, .limit = 1,           \
    .flags = JITTOP_TOTAL, .cost = "cause=" cause, .advice = "{reason.help}"

static const jittop_rule mode_rules[] = {
    {.id = "jit-off",
     .row = JIT_OFF,
     MODE_IS_SET,
     .cost = "cause=jit-off",
     .min_share = 0.25,
     .message = "The JIT is off, so Lua code is interpreted",
     .advice = "Remove -joff or jit.off(). A program that embeds LuaJIT must open the library "
               "jit, as luaL_openlibs does. A recent LuaJIT also turns it off if no address is "
               "free for machine code."},
    {.id = "debug-hook",
     .row = DEBUG_HOOK,
     MODE_IS_SET,
     .cost = "cause=debug-hook",
     .min_share = 0.2,
     .message = "A debug hook is set, which slows the interpreter and aborts traces",
     .advice = "Remove the debug.sethook, or the debugger or coverage tool that calls it."},
    {.id = "optimisations-off",
     .row = OPTIMISATIONS_OFF,
     MODE_IS_SET,
     .cost = "tier=*trace",
     .min_share = 0.5,
     .message = "Traces are compiled with optimisations turned off",
     .advice =
         "Remove -O0, -O1, -O2 or -O-NAME, or the like in jit.opt.start. -O3 is the default."},
};

/* Without CPU time, these would take every large program for a slow one. */
static const jittop_rule time_rules[] = {
    {OBSTACLE_OF("blacklisted-loop"), .min_share = 0.15, .message = BLOCKED_LOOP_MESSAGE},
    {OBSTACLE_OF("blacklisted-function"), .min_share = 0.15,
     .message = "{place} {cause}, so its function is never compiled"},
    {OBSTACLE_OF("fallback"), .min_share = 0.15,
     .message = "{place} {cause}, so that path falls back to the interpreter"},
    {OBSTACLE_OF("blocked-code"), .min_share = 0.3,
     .message = "{place} {cause}, so {function} stays interpreted"},
    {OBSTACLE_OF("jit-off-function"), .min_share = 0.3,
     .message = "{place} is under jit.off, so it is never compiled"},
    {.id = "stitched-call",
     .table = CALLS_TO_C,
     .limit = 1,
     .flags = JITTOP_TOTAL,
     .cost = "cause=stitched-call",
     .min_share = 0.25,
     .message = "{place} leaves compiled code at every call of {callee}",
     .advice = "{callee.help}"},
    /* A server runs much code that is too cold to be compiled, but no one function of it is busy.
     */
    {.id = "interpreted",
     .table = CPU,
     .where = "cause=interpreted",
     .by = "function file",
     .measure = JITTOP_SHARE,
     .limit = 0.4,
     .message = "{place} runs in the interpreter, not in a trace",
     .advice = "Under \"jittop run\", the table of abort sites says why its traces fail."},
};

#define PATTERNS                                                                                   \
    "Patterns are never compiled. Use string.byte, string.sub or string.find(s, text, 1, true), "  \
    "which are."

/* The first pattern that matches counts. */
static const struct help c_functions[] = {
    {"string.gsub", "Patterns are never compiled. Test with string.find(s, text, 1, true) before "
                    "replacing, or walk the string with string.byte and string.sub."},
    {"string.find", PATTERNS},
    {"string.*match", PATTERNS},
    {"string.format", "Formats such as %p and %s of a table are not compiled. Pass only strings "
                      "and numbers."},
    {"table.insert", "Inserting anywhere but at the end moves the rest of the array. Append, or "
                     "keep a queue's first and last index."},
    {"table.sort", "table.sort is C code, and enters the VM anew for each comparison. Sort without "
                   "a function, sort less often, or use a sort that is written in Lua."},
    {"unpack", "unpack is never compiled. Index the values: t[1], t[2], t[3]."},
    {"coroutine.*", "A trace ends at each switch between coroutines. Yield batches, or use a plain "
                    "iterator function."},
    {"load*", "Each call parses the source anew, and its code starts cold. Load it once and keep "
              "the function."},
    {"collectgarbage", "Each call walks the heap. Leave it to the collector, or use \"step\"."},
    {"debug.*", "The debug library walks the stack, and is never compiled. Keep it off hot paths."},
    {"ffi.*", "Parse a C type once with ffi.typeof, outside the hot code, and keep the result."},
    {"math.fmod", "math.fmod is never compiled. The operator % is, and differs only in signs."},
    {"?etfenv", "Environments are not compiled. Set one once, or pass a table as an argument."},
    {"os.*", "The os library is never compiled. Call it outside the loop, and keep the result."},
    {"*", "A trace cannot go through this C function. Move the call out of the loop, "
          "do more in each call, or reach the C code through the FFI."},
};

static const char *advice_on(const char *c_function)
{
    const struct help *entry = c_functions;
    while (entry + 1 < c_functions + COUNT_OF(c_functions) && fnmatch(entry->name, c_function, 0))
        entry++;
    return entry->text;
}

static const char *const costly[] = {"load",         "loadstring",      "collectgarbage",
                                     "table.insert", "debug.traceback", "debug.getinfo",
                                     "ffi.typeof"};

bool luajit_is_costly(const char *builtin)
{
    for (size_t i = 0; builtin && i < COUNT_OF(costly); i++)
        if (strcmp(builtin, costly[i]) == 0)
            return true;
    return false;
}

void luajit_add_reader_rules(bool is_sampling)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        jittop_add_table(&tables[i]);
    jittop_describe(SAMPLES_AT_OBSTACLES, NULL, JITTOP_COUNT,
                    "The samples in code that stays interpreted, by the line that is at fault.");
    jittop_describe(CALLS_TO_C, NULL, JITTOP_COUNT,
                    "Short, frequent calls of C functions, at each of which a trace ends.");
    for (size_t i = 0; i < COUNT_OF(costly); i++)
        jittop_describe(CPU, costly[i], JITTOP_COUNT, advice_on(costly[i]));
    DECLARE_RULES(mode_rules);
    if (is_sampling)
        DECLARE_RULES(time_rules);
}

/* ---- The line that is at fault for a sample -------------------------------------------------- */

/* Returns whether the row has just become busy. */
static bool count_at(const struct site *site, const char *finding, const struct reason *reason,
                     unsigned samples)
{
    enum { BUSY = 8 };
    struct place_names names;
    luajit_name_site(site, &names);
    const char *labels[] = {site->in->function->name,
                            label_or_none(names.file),
                            label_or_none(names.line),
                            reason->cause,
                            finding,
                            reason->text};
    uint64_t *cell = jittop_cell(SAMPLES_AT_OBSTACLES, "samples", labels, COUNT_OF(labels));
    uint64_t before = *cell;
    if (!before)
        jittop_describe(SAMPLES_AT_OBSTACLES, reason->text, JITTOP_COUNT, reason->advice);
    jittop_add(cell, samples);
    return before < BUSY && before + samples >= BUSY;
}

void luajit_count_obstacle(const struct obstacle *obstacle, const char *finding, unsigned samples)
{
    const struct site *culprit = obstacle->culprit ? obstacle->culprit : obstacle->start;
    if (count_at(culprit, finding, obstacle->reason, samples)) {
        struct place_names start, site;
        luajit_name_site(obstacle->start, &start);
        luajit_name_site(culprit, &site);
        luajit_list_obstacle(obstacle->what, &start, obstacle->reason, &site);
    }
}

void luajit_count_excluded(const struct site *start, unsigned samples)
{
    if (start &&
        count_at(start, "jit-off-function", luajit_reason_numbered(UNDER_JIT_OFF), samples)) {
        struct place_names names;
        luajit_name_site(start, &names);
        const char *labels[] = {TURNED_OFF, start->in->function->name, label_or_none(names.file),
                                label_or_none(names.line)};
        jittop_set(jittop_cell(MODES, "count", labels, COUNT_OF(labels)), 1);
    }
}

void luajit_count_crossing(const struct site *call, const char *callee, unsigned samples)
{
    struct place_names names;
    luajit_name_site(call, &names);
    const char *labels[] = {callee, call->in->function->name, label_or_none(names.file),
                            label_or_none(names.line)};
    uint64_t *cell = jittop_cell(CALLS_TO_C, "samples", labels, COUNT_OF(labels));
    if (!*cell)
        jittop_describe(CALLS_TO_C, callee, JITTOP_COUNT, advice_on(callee));
    jittop_add(cell, samples);
}
