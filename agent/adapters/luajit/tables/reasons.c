#include "reasons.h"

#include <stdio.h>
#include <string.h>

#include "agent/adapters/common/declare.h"

#define SIMPLIFY "Split the loop's body into smaller loops, or keep fewer values alive across it."
#define CLOSURES                                                                                   \
    "LuaJIT cannot compile the making of a closure. Define the function once, outside the hot "    \
    "code, and pass it what it needs as arguments."

/* The first of these are in the order of LuaJIT's numbers. */
static const struct reason reasons[] = {
    {"error thrown or hook called during recording", "raises an error or runs a debug hook",
     "Return a value instead of raising an error on the hot path, and remove debug.sethook.", true},
    {"trace too short", "reaches a call that cannot be compiled too soon",
     "Lower the option minstitch, or move that call out of the loop.", true},
    {"trace too long", "does more in one turn than a trace can hold",
     "Split the loop's body into several loops, or raise the limits: "
     "jit.opt.start(\"maxrecord=16000\", \"maxirconst=2000\").",
     false},
    {"trace too deep", "nests more calls and locals than a trace can hold",
     "A trace holds 250 stack slots. Flatten the chain of calls, or pass fewer values.", true},
    {"too many snapshots", "has more branches and stores than a trace can hold",
     "Split the loop's body, or raise the limit: jit.opt.start(\"maxsnap=2000\").", false},
    {"blacklisted", "runs into code that LuaJIT has given up on",
     "That is a blacklisted loop or function, or a C function that calls back into Lua. Mend it, "
     "or move it out of this loop.",
     true},
    {"retry recording", "is recorded again and again",
     "This is harmless: the trace is tried again at once, with larger tables.", false},
    {"NYI: bytecode", "runs code that makes a closure or uses \"...\"",
     "Look in it and in what it calls for a nested function or a use of \"...\". Under "
     "\"jittop run\" the line is named.",
     true},
    {"leaving loop in root trace", "mostly turned only once or twice at first",
     "LuaJIT blacklists a loop that keeps ending while it is recorded, even if it runs long "
     "later. Handle the short case without the loop, or warm the loop up with a long run.",
     false},
    {"inner loop in root trace", "holds an inner loop that is not compiled",
     "This is mostly harmless, since inner loops are compiled first. If the inner loop is short, "
     "write its turns out.",
     false},
    {"loop unroll limit reached", "holds a short inner loop or a chain of tail calls",
     "Write the inner loop's turns out, or raise the limit: jit.opt.start(\"loopunroll=60\").",
     true},
    {"bad argument type", "passes a built-in function a value of an unusual type",
     "Convert the value first, so that the function gets the type that it expects. With ffi.new, "
     "set the fields one by one instead of passing a table.",
     true},
    {"JIT compilation disabled for function", "belongs to a function under jit.off",
     "Remove the jit.off for that function, or call it outside the hot loop.", true},
    {"call unroll limit reached", "recurses in a way that a trace cannot follow",
     "Turn the recursion into a loop, or raise the limit: jit.opt.start(\"callunroll=10\").", true},
    {"down-recursion, restarting", "returns through many levels of recursion",
     "This is harmless: the trace starts again at the return.", true},
    {"NYI: unsupported variant of FastFunc", "uses a built-in function in an unusual form",
     "That form of the call cannot be compiled. Use a plainer one, or move it out of the loop.",
     true},
    {"NYI: return to lower frame", "returns to a caller that a trace cannot follow",
     "The caller is pcall, a metamethod, C code or a function with \"...\". Put the hot loop "
     "inside this function, or call it directly.",
     true},
    {"store with nil or NaN key", "stores under a key that is nil or NaN",
     "That raises an error. Test the key first.", true},
    {"missing metamethod", "applies an operation to a value that lacks it",
     "That raises an error. Test the value's type instead of catching the error.", true},
    {"looping index lookup", "follows a very long chain of __index tables",
     "Copy inherited fields into the class, so that the chain is short.", true},
    {"NYI: mixed sparse/dense table", "indexes a sparse array",
     "Fill the array from 1 without gaps, or size it beforehand with table.new.", true},
    {"symbol not in cache", "uses a C symbol for the first time",
     "This is harmless, unless ffi.load is called each time. Load the library once.", true},
    {"NYI: unsupported C type conversion", "converts C data in a way that the JIT lacks",
     "Set fields one by one instead of passing tables or nested initialisers to ffi.new, and "
     "make callbacks once with ffi.cast.",
     true},
    {"NYI: unsupported C function type", "makes a kind of C call that the JIT lacks",
     "Pass and return structs by pointer, not by value, through a small C wrapper if need be.",
     true},
    {"guard would always fail", "takes a path that contradicts what the trace assumed",
     "A value changes its type or a table its shape within one turn. Keep them stable.", false},
    {"too many PHIs", "carries too many variables from turn to turn",
     "A loop can carry 64 changing values. Keep some in a table, or split the loop.", false},
    {"persistent type instability", "changes the type of a variable at every turn",
     "Give each variable one type, also at the first turn.", false},
    {"failed to allocate mcode memory", "finds no room for its machine code",
     "All code is flushed. The counters say whether maxmcode or the address space ran out.", false},
    {"machine code too long", "needs more machine code than one area holds",
     "Split the loop's body, or enlarge the areas: jit.opt.start(\"sizemcode=256\").", false},
    {"hit mcode limit (retrying)", "fills an area of machine code",
     "This is harmless: the trace goes to a new area.", false},
    {"too many spill slots", "keeps too many values alive at once", SIMPLIFY, false},
    {"inconsistent register allocation", "is too complex for the compiler", SIMPLIFY, false},
    {"NYI: cannot assemble IR instruction", "needs an operation that the compiler lacks",
     "Try a newer LuaJIT, or move unusual arithmetic out of the loop.", false},
    {"NYI: PHI shuffling too complex", "swaps too many variables from turn to turn", SIMPLIFY,
     false},
    {"NYI: register coalescing too complex", "hands too many values to a branch", SIMPLIFY, false},

    {"NYI: bytecode FNEW", "makes a closure", CLOSURES, true},
    {"NYI: bytecode UCLO", "ends a block whose locals a closure holds", CLOSURES, true},
    {"NYI: bytecode VARG", "uses \"...\" in a loop of its own function",
     "Name the parameters, or copy them once before the loop: local values = {...}.", true},
    {"NYI: bytecode ITERN", "loops over pairs where the JIT cannot",
     "Use ipairs or a numeric loop, or a LuaJIT of 2022 or later with its default -O.", true},
    {"NYI: bytecode ISNEXT", "loops over pairs where the JIT cannot",
     "Use ipairs or a numeric loop, or a LuaJIT of 2022 or later with its default -O.", true},
    {TOO_MANY_BRANCHES, "has more hot branches than one trace may have",
     "Replace a long chain of tests by a table of functions or values, or raise the limit: "
     "jit.opt.start(\"maxside=1000\", \"maxtrace=8000\", \"maxmcode=16384\").",
     false},
};

enum { NUMBERED = 35 };

static const struct reason unknown = {
    "unknown", "made LuaJIT abort too many traces",
    "Start the program under \"jittop run\", which sees each abort with its reason and line.",
    false};

/* The search runs backwards, so that "NYI: bytecode FNEW" comes before "NYI: bytecode". */
const struct reason *luajit_reason_named(const char *text)
{
    for (size_t i = COUNT_OF(reasons); i-- > 0;)
        if (strncmp(text, reasons[i].text, strlen(reasons[i].text)) == 0)
            return &reasons[i];
    return &unknown;
}

const struct reason *luajit_reason_numbered(unsigned number)
{
    return number < NUMBERED ? &reasons[number] : &unknown;
}

bool luajit_is_about_call(const struct reason *reason)
{
    return strstr(reason->text, "NYI: unsupported") || strstr(reason->text, "bad argument");
}

bool luajit_is_second_hand(const struct reason *reason)
{
    enum { BLACKLISTED = 5, INNER_LOOP = 9 };
    return reason == &unknown || reason == &reasons[BLACKLISTED] ||
           reason == &reasons[INNER_LOOP] || reason == &reasons[UNDER_JIT_OFF] ||
           reason == &reasons[NYI_BYTECODE];
}

void luajit_describe_reasons(const char *table)
{
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        char help[512];
        snprintf(help, sizeof help, "The code %s. %s", reasons[i].cause, reasons[i].advice);
        jittop_describe(table, reasons[i].text, JITTOP_COUNT, help);
    }
}
