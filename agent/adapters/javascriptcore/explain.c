#include "explain.h"

#include "exits.h"

#include <jittop.h>

/* Each list of help ends with its table's own, which has no name. */
struct help {
    const char *name, *text;
};

static const struct help profiles[] = {
    {"Baseline", "The first tier: quick, unoptimised code that also records types."},
    {"DFG", "The second tier: code that bets on the types seen so far."},
    {"FTL", "The third tier: the hottest functions, fully optimised."},
    {"DFGOSREntry", "Code that enters the DFG in the middle of a loop."},
    {"DFGOSRExit", "Stubs that leave DFG code, one for each site that has exited."},
    {"FTLOSRExit", "Stubs that leave FTL code, one for each site that has exited."},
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

static const struct help exit_kinds[] = {
    {"BadType", "A value had a type that this code was not compiled for."},
    {"BadCache", "An object had another shape: other properties, or another order of them."},
    {"BadConstantCache", "An object taken as fixed, usually a prototype, had changed shape."},
    {"BadConstantValue", "A value taken as fixed, usually the function called, was another."},
    {"BadExecutable", "A call went to another function than the one it was compiled for."},
    {"BadIdent", "A computed property name was not the one seen before."},
    {"BadIndexingType", "An array held another kind of element: integers, doubles or any."},
    {"BadTypeInfoFlags", "An object had special behaviour that this code had ruled out."},
    {"BadStringType", "A string was not interned, as those before it had been."},
    {"Overflow", "Integer arithmetic gave a fraction, or a result beyond 32 bits."},
    {"Int52Overflow", "Integer arithmetic gave a result beyond 52 bits."},
    {"BigInt32Overflow", "BigInt arithmetic gave a result beyond 32 bits."},
    {"NegativeZero", "Integer arithmetic gave -0, which takes a double."},
    {"NegativeIndex", "An array index was negative."},
    {"OutOfBounds", "An index was past the end of an array or a string."},
    {"LoadFromHole", "An array was read where it has no element."},
    {"StoreToHole", "An array was written where it had no element."},
    {"InadequateCoverage", "This path had never run when it was compiled. Usual in warm-up."},
    {"ArgumentsEscaped", "The arguments object was needed after all."},
    {"ExoticObjectMode", "An object, such as arguments, had been changed in an unusual way."},
    {"VarargsOverflow", "A spread or apply passed more arguments than before."},
    {"TDZFailure", "A let, const or class was used before its declaration."},
    {"HoistingFailed", "A check that was moved out of a loop failed."},
    {"Uncountable", "A rare case that the VM does not hold against the code."},
    {"UncountableInvalidation", "A watchpoint fired: the code was thrown away while it ran."},
    {"WatchdogTimerFired", "The time limit on scripts had to be checked."},
    {"DebuggerEvent", "The debugger needed unoptimised code."},
    {"ExceptionCheck", "This function caught an exception, which always takes an exit."},
    {"GenericUnwind", "This function caught a callee's exception, which always takes an exit."},
    {"WillThrowOutOfMemoryError", "An allocation was too large."},
    {"UnexpectedResizableArrayBufferView", "A typed array had a resizable buffer."},
    {"op_enter", "The start of a function, where the types of its arguments are checked."},
    {"op_catch", "Every exception that optimised code catches is an exit. Throw less often."},
    {NULL, "OSR exits: optimised code lost a bet, and went on unoptimised at this opcode."},
};

static const struct help compilations[] = {
    {NULL, "Functions compiled in each tier. It should level off after warm-up."},
};

static const struct help type_changes[] = {
    {NULL, "How often a function was optimised again because it met new types."},
};

/* Replaces the viewer's: with three tiers, a large program takes most of a minute to warm up. */
static const jittop_rule size_rule = {
    .id = "endless-compiling",
    .table = "code",
    .message = "Compiling does not settle: {value} of new code for {window}",
    .advice = "See which profile grows. Baseline: code from eval or new Function. DFG and FTL: "
              "recompilations, by function under Exits. YarrJIT: patterns built at run time.",
    .measure = JITTOP_RATE,
    .flags = JITTOP_TOTAL,
    .limit = 256 * 1024,
    .window = 30,
    .warm_up = 60,
};

static const jittop_rule exit_rules[] = {
    {
        .id = "changing-types",
        .table = TYPE_CHANGES_TABLE,
        .message = "Types keep changing in {row}: {value} recompilations in {window}",
        .advice = "Its BadType exits show where; at op_enter it is an argument. Pass each "
                  "parameter one type, or write one function for each type.",
        .measure = JITTOP_GROWTH,
        .limit = 4, /* The TypeScript compiler reaches 2 as it warms up. */
        .window = 60,
    },
    {
        /* Replaces the viewer's, whose limit is ordinary warm-up here: TypeScript reaches 6. */
        .id = "recompilation-loop",
        .table = "jittop.recompilations",
        .message = "{row} was recompiled {value} times in {window}",
        .advice = "Its exits show which bet it keeps losing. If it has none, a watchpoint fires: "
                  "look for changes to prototypes and globals.",
        .measure = JITTOP_GROWTH,
        .limit = 10,
        .window = 60,
    },
};

static void describe(const char *table, const struct help *help)
{
    do
        jittop_describe(table, help->name, JITTOP_COUNT, help->text);
    while (help++->name);
}

void explain_sizes(void)
{
    describe("code", profiles);
    jittop_add_rule(&size_rule);
}

void explain_exits(void)
{
    describe("exits", exit_kinds);
    describe(COMPILATIONS_TABLE, compilations);
    describe(TYPE_CHANGES_TABLE, type_changes);
    for (size_t i = 0; i < sizeof exit_rules / sizeof *exit_rules; i++)
        jittop_add_rule(&exit_rules[i]);
}
