#include "explain.h"

#include "agent/adapters/common/declare.h"
#include "rules.h"

static const struct help profiles[] = {
    {"Baseline", "The first tier: quick, unoptimised code that also records types."},
    {"DFG", "The second tier: code that bets on the types seen so far."},
    {"FTL", "The third tier: the hottest functions, fully optimised."},
    {"DFGOSREntry", "Code that enters the DFG in the middle of a loop."},
    {"DFGOSRExit",
     "Stubs that leave DFG code, one for each site that has exited. Counting exits enlarges them."},
    {"FTLOSRExit",
     "Stubs that leave FTL code, one for each site that has exited. Counting exits enlarges them."},
    {"InlineCache", "Fast paths for the shapes and callees seen at property accesses and calls."},
    {"JumpIsland", "Relays for jumps that are too far for one instruction, on ARM."},
    {"Thunk", "Small routines that all compiled code shares."},
    {"LLIntThunk", "Small routines that enter and leave the interpreter."},
    {"DFGThunk", "Small routines that DFG code shares."},
    {"FTLThunk", "FTL slow paths, and the routines that call them."},
    {"WasmThunk", "Calls into, out of and within WebAssembly."},
    {"ExtraCTIThunk", "Small routines that Baseline code shares."},
    {"WasmBBQ", "WebAssembly's quick tier."},
    {"WasmOMG", "WebAssembly's optimising tier."},
    {"YarrJIT", "Compiled regular expressions."},
    {"CSSJIT", "Compiled CSS selectors, in a web view."},
    {"Uncategorized", "Code that names no profile."},
    {NULL, "All machine code made so far, freed or not, by link buffer profile."},
};

/* Findings give these as their advice, so those that can recur say what to do. */
static const struct help exit_kinds[] = {
    {"BadType", "A value had a type that this code was not compiled for. Keep it to one type."},
    {"BadCache", "An object had another shape. Give all the same properties, in the same order."},
    {"BadConstantCache", "A prototype or other fixed object changed shape. Set it up only once."},
    {"BadConstantValue", "A value taken as fixed, usually the function called, was another. Do "
                         "not replace it as the program runs."},
    {"BadExecutable", "A call went to another function than before. Give each its own call."},
    {"BadIdent", "A computed property name was not the one seen before. Use a Map."},
    {"BadIndexingType", "An array held another kind of element. Keep it to integers, to doubles "
                        "or to objects."},
    {"BadTypeInfoFlags", "An object had special behaviour that this code had ruled out."},
    {"BadStringType", "A string was not interned, as those before it had been."},
    {"Overflow", "Integer arithmetic gave a fraction or passed 32 bits. Cut it with | 0, or use "
                 "Math.imul."},
    {"Int52Overflow", "Integer arithmetic passed 52 bits. Keep it smaller, or use Math.imul."},
    {"BigInt32Overflow", "BigInt arithmetic gave a result beyond 32 bits."},
    {"NegativeZero", "Integer arithmetic gave -0, which takes a double. Cut it with | 0."},
    {"NegativeIndex", "An array index was negative. Check it first."},
    {"OutOfBounds", "An index was past the end of an array or a string. Check it first."},
    {"LoadFromHole", "An array was read where it has no element. Fill it first."},
    {"StoreToHole", "An array was written where it had no element. Fill it first, or push."},
    {"InadequateCoverage", "This path had never run when it was compiled, as is usual in warm-up. "
                           "Move a branch with many rare cases to functions of their own."},
    {"ArgumentsEscaped", "The arguments object was needed after all. Use ...rest."},
    {"ExoticObjectMode", "An object, such as arguments, had been changed in an unusual way."},
    {"VarargsOverflow", "A spread or apply passed more arguments than before. Pass an array."},
    {"TDZFailure", "A let, const or class was used before its declaration."},
    {"HoistingFailed", "A check that was moved out of a loop failed."},
    {"Uncountable", "A rare case that the VM does not hold against the code."},
    {"UncountableInvalidation", "A watchpoint threw the code away as it ran. Do not keep changing "
                                "prototypes and globals."},
    {"WatchdogTimerFired", "The time limit on scripts had to be checked."},
    {"DebuggerEvent", "The debugger needed unoptimised code."},
    {"ExceptionCheck", "This function caught an exception, which always exits. Throw less often."},
    {"GenericUnwind", "It caught a callee's exception, which always exits. Throw less often."},
    {"WillThrowOutOfMemoryError", "An allocation was too large."},
    {"UnexpectedResizableArrayBufferView", "A typed array had a resizable buffer."},
};

static const struct help exits[] = {
    {"op_enter", "The start of a function, where the types of its arguments are checked."},
    {"op_catch", "Every exception that optimised code catches is an exit. Throw less often."},
    {NULL, "OSR exits: optimised code lost a bet, and went on unoptimised at this opcode."},
};

static const struct help discards[] = {
    {JSC_NO_SITE, "No exit in this function itself is on record. Look for changes to prototypes "
                  "and globals, or for types that change in the functions that it calls."},
    {NULL, "How often a sampled function's optimised code was discarded, and the last bet lost."},
};

#define IN_A_CALL "A builtin that optimised code calls directly, or a first call."

static const struct help symbols[] = {
    {JSC_STUB, "Small generated routines: caches of property accesses and calls, and exits."},
    {JSC_SLOW_PATH "op_call", IN_A_CALL},
    {JSC_SLOW_PATH "op_call_ignore_result", IN_A_CALL},
    {JSC_PARSER, "Parsing source: a script, the text of an eval, or a function at its first call."},
    {JSC_TRUNCATING, "The helper for a bitwise operator on a number of 2^31 or more."},
    {JSC_REGEXP_INTERPRETER, "A regular expression that the JIT could not compile."},
};

static const jittop_table type_changes = {.name = JSC_TYPE_CHANGES_TABLE,
                                          .labels = {"name", "function", "file", "line"},
                                          .values = {{.name = "count"}}};

static const jittop_table sampled_tables[] = {
    {.name = JSC_OPTIONS_TABLE,
     .labels = {"option"},
     .values = {{JSC_IS_OFF, JITTOP_COUNT, JITTOP_GAUGE}},
     .flags = JITTOP_NO_TOTAL},
    {.name = JSC_UNOPTIMISED_TABLE,
     .labels = {"function", "file", "line", "reason"},
     .values = {{JSC_BYTECODE, JITTOP_BYTES, JITTOP_GAUGE}},
     .flags = JITTOP_NO_TOTAL},
    {.name = JSC_DISCARDS_TABLE,
     .labels = {"function", "file", "line", "reason"},
     .values = {{JSC_DISCARDS, JITTOP_COUNT, JITTOP_GAUGE}},
     .flags = JITTOP_NO_TOTAL},
};

void jsc_explain(void)
{
    DECLARE_HELP("code", profiles);
    DECLARE_HELP("exits", exit_kinds);
    DECLARE_HELP("exits", exits);
    jittop_note("opcodes", "JavaScriptCore does not count the opcodes that it executes.");
    jsc_declare_rules();
}

void jsc_explain_exits(void)
{
    jittop_add_table(&type_changes);
    jittop_describe(JSC_TYPE_CHANGES_TABLE, NULL, JITTOP_COUNT,
                    "How often a function was optimised again because it met new types.");
    jittop_describe(JSC_COMPILATIONS_TABLE, NULL, JITTOP_COUNT,
                    "Functions compiled in each tier. It should level off after warm-up.");
}

void jsc_explain_samples(void)
{
    for (size_t i = 0; i < COUNT_OF(sampled_tables); i++)
        jittop_add_table(&sampled_tables[i]);
    DECLARE_HELP("jittop.cpu", symbols);
    jittop_describe(JSC_OPTIONS_TABLE, NULL, JITTOP_COUNT,
                    "Options of JavaScriptCore that keep a compiler from running.");
    DECLARE_HELP(JSC_DISCARDS_TABLE, exit_kinds);
    DECLARE_HELP(JSC_DISCARDS_TABLE, discards);
    jittop_describe(
        JSC_UNOPTIMISED_TABLE, NULL, JITTOP_BYTES,
        "Sampled functions that the VM has given up on, and the size of their bytecode.");
    jittop_describe("counters", JSC_MEMORY_USED, JITTOP_BYTES, "Machine code that is alive now.");
    jittop_describe("counters", JSC_MEMORY_LEFT, JITTOP_BYTES,
                    "Room for more machine code. With none, the compilers stop.");
}
