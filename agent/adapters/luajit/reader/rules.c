#include "rules.h"

#include <fnmatch.h>

#include "../explain.h"
#include "agent/adapters/common/declare.h"

#define CPU "jittop.cpu"

#define MODE_IS_SET .table = MODES, .limit = 1, .measure = JITTOP_VALUE, .flags = JITTOP_TOTAL
#define SHARE_OF_FUNCTION .table = CPU, .by = "function file", .measure = JITTOP_SHARE
#define SHARE_OF_PROCESS .table = CPU, .measure = JITTOP_SHARE, .flags = JITTOP_TOTAL

static const jittop_rule mode_rules[] = {
    {.id = "jit-off",
     .row = JIT_OFF,
     MODE_IS_SET,
     .cost = "state=interpreted",
     .min_share = 0.2,
     .hides = "interpreted|blocked-code|blacklisted-*|fallback|exit-storm|slow-exits",
     .message = "The JIT is off, so Lua code is interpreted",
     .advice = "Remove -joff or jit.off(). A program that embeds LuaJIT must open the library "
               "jit, as luaL_openlibs does. A recent LuaJIT also turns it off if no address is "
               "free for machine code."},
    {.id = "debug-hook",
     .row = DEBUG_HOOK,
     MODE_IS_SET,
     .cost = "state=interpreted|runtime & tier!=?* & opcode!=FUNCC",
     .min_share = 0.2,
     .hides = "interpreted|blocked-code|blacklisted-*|fallback",
     .message = "A debug hook is set, which slows the interpreter and aborts traces",
     .advice = "Remove the debug.sethook, or the debugger or coverage tool that calls it."},
    {.id = "optimisations-off",
     .row = OPTIMISATIONS_OFF,
     MODE_IS_SET,
     .cost = "tier=*trace",
     .min_share = 0.5,
     .hides = "collecting",
     .message = "Traces are compiled with optimisations turned off",
     .advice =
         "Remove -O0, -O1, -O2 or -O-NAME, or the like in jit.opt.start. -O3 is the default."},
};

/* Without CPU time, these would take every large program for a slow one. */
static const jittop_rule time_rules[] = {
    {.id = "ffi-callbacks",
     SHARE_OF_PROCESS,
     .where = "symbol=" CALLBACK_SYMBOL,
     .limit = 0.15,
     .hides = AFTER_OBSTACLES "|stitched-call",
     .message = "C code calls back into Lua through the FFI, which is never compiled",
     .advice = "Each callback converts its arguments and enters the VM anew. Write the loop in "
               "Lua, or let Lua pull the results instead of having C push them."},
    {.id = "jit-off-function",
     .table = MODES,
     .where = "mode=" TURNED_OFF,
     .by = "function",
     .limit = 1,
     .measure = JITTOP_VALUE,
     .cost = "state=interpreted",
     .min_share = 0.3,
     .hides = "blocked-code|interpreted",
     .message = "{place} is under jit.off, so it is never compiled",
     .advice = "Remove the jit.off for this function, or keep it to the few lines that need it."},
    {.id = "costly-builtin",
     SHARE_OF_FUNCTION,
     .where = "symbol=error|load|loadstring|collectgarbage|table.insert|debug.traceback|"
              "debug.getinfo|ffi.typeof",
     .limit = 0.3,
     .hides = AFTER_OBSTACLES "|busy-compiler|endless-compiling",
     .message = "{place} spends its time in {symbol}",
     .advice = "{symbol.help}"},
    {.id = "stitched-call",
     .table = CALLS_TO_C,
     .by = "function line",
     .limit = 1,
     .measure = JITTOP_GROWTH,
     .cost = "state=interpreted|runtime|gc",
     .min_share = 0.25,
     .hides = AFTER_OBSTACLES,
     .message = "{place} leaves compiled code at every call of {callee}",
     .advice = "{callee.help}"},
    {.id = "blacklisted-function",
     COSTLY_OBSTACLE,
     .where = "blocks=function & reason!=" SECOND_HAND,
     .min_share = 0.15,
     .hides = AFTER_OBSTACLES,
     .message = "{place} {cause}, so its function is never compiled"},
    {.id = "fallback",
     COSTLY_OBSTACLE,
     .where = "blocks=branch & reason!=" SECOND_HAND,
     .min_share = 0.15,
     .hides = AFTER_OBSTACLES,
     .message = "{place} {cause}, so that path falls back to the interpreter"},
    {.id = "string-building",
     SHARE_OF_FUNCTION,
     .where = "symbol=" STRING_COPY_SYMBOL,
     .limit = 0.1, /* Collecting the copies takes up to four times as long as making them. */
     .cost = "opcode=CAT",
     .hides = "collecting",
     .message = "{place} spends its time joining strings with \"..\"",
     .advice = "Each \"..\" copies both sides into a new string. Collect the pieces in a table "
               "for one table.concat, or put them in a string.buffer."},
    {.id = "table-growth",
     SHARE_OF_FUNCTION,
     .where = "state=runtime & opcode=TSET?",
     .limit = 0.4,
     .hides = "collecting",
     .message = "{place} spends its time growing tables",
     .advice = "A table is rebuilt each time that it outgrows its size. Give it its fields in "
               "the constructor, size it with table.new, or use it again after table.clear."},
    {.id = "shifting-array",
     SHARE_OF_FUNCTION,
     .where = "symbol=table.remove",
     .limit = 0.4,
     .hides = AFTER_OBSTACLES,
     .message = "{place} spends its time in table.remove, which moves the rest of the array",
     .advice = "Remove from the end, or keep a queue's first and last index instead of moving it."},
    {.id = "blocked-code",
     COSTLY_OBSTACLE,
     .min_share = 0.3,
     .message = "{place} {cause}, so {function} stays interpreted"},
    {.id = "slow-exits",
     SHARE_OF_PROCESS,
     .where = "symbol=" TRACE_EXIT_SYMBOL " & state=runtime",
     .limit = 0.25,
     .hides = "interpreted|blocked-code|jit-off-function",
     .message = "{place} keeps leaving its trace, and no side trace takes over",
     .advice = "Look for a jit.off() that came after the code was compiled; jit.flush() then "
               "removes the traces. \"jittop run\" counts the exits by line."},
    {.id = "collecting",
     SHARE_OF_PROCESS,
     .where = "state=gc",
     .limit = 0.35,
     .message = "The garbage collector is busy, most of all for {place}",
     .advice = "Make fewer tables, strings and closures there: use them again, or keep numbers in "
               "an FFI array. collectgarbage(\"setpause\", 400) trades memory for fewer cycles."},
    {.id = "busy-compiler",
     SHARE_OF_PROCESS,
     .where = "state=compiler",
     .limit = 0.3,
     .warm_up = 20,
     .hides = "endless-compiling|interpreted",
     .message = "The JIT keeps recording traces, most of all at {place}",
     .advice = "Look for code that is loaded again and again. If there is none, the traces are "
               "aborted: \"jittop run\" shows where and why."},
    {.id = "interpreted",
     SHARE_OF_FUNCTION,
     .where = "state=interpreted & function=?*",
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
    {"error", "Raising an error unwinds the C stack, and is never compiled. Return nil and a "
              "message where failure is common."},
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

const char *luajit_advice_on(const char *c_function)
{
    const struct help *entry = c_functions;
    while (entry + 1 < c_functions + LENGTH(c_functions) && fnmatch(entry->name, c_function, 0))
        entry++;
    return entry->text;
}

void luajit_add_reader_rules(bool is_sampling)
{
    static const char *const costly[] = {"error",          "load",         "loadstring",
                                         "collectgarbage", "table.insert", "debug.traceback",
                                         "debug.getinfo",  "ffi.typeof"};
    for (size_t i = 0; i < LENGTH(costly); i++)
        jittop_describe(CPU, costly[i], JITTOP_COUNT, luajit_advice_on(costly[i]));
    DECLARE_RULES(mode_rules);
    if (is_sampling)
        DECLARE_RULES(time_rules);
}
