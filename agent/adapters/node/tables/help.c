#include "agent/adapters/node/tables/help.h"

#include "agent/adapters/common/declare.h"
#include "agent/adapters/node/troubles.h"

#define BY_FUNCTION                                                                                \
    {                                                                                              \
        "function", "file", "line", "reason"                                                       \
    }

static const jittop_table tables[] = {
    {.name = REOPTIMIZED_TABLE, .labels = BY_FUNCTION, .values = {{.name = "count"}}},
    {.name = FLAGS_TABLE,
     .labels = {"flag"},
     .values = {{.name = "set", .flags = JITTOP_GAUGE}},
     .flags = JITTOP_NO_TOTAL},
};

static const jittop_table invalidated_table = {
    .name = INVALIDATED_TABLE, .labels = BY_FUNCTION, .values = {{.name = "count"}}};

static const struct help tiers[] = {
    {"Ignition", "Bytecode for the interpreter, in which every function starts."},
    {"Sparkplug", "Quick, unoptimised code that still records types."},
    {"Maglev", "The middle tier: code that bets on the types seen so far."},
    {"TurboFan", "The top tier: the hottest functions, fully optimised."},
    {"RegExp", "Compiled regular expressions."},
    {"Wasm", "WebAssembly, from either of its compilers."},
    {"Stub", "Small routines, such as calls into and out of WebAssembly."},
};

/* V8's reasons for leaving or invalidating optimised code. Each text can end a finding. */
static const struct help reasons[] = {
    {"wrong map", "An object had another shape: other properties, another order, or a new class."},
    {"wrong map dynamic", "An object had another shape than those seen before."},
    {"deprecated map", "An object had a shape that was replaced when a field changed its type."},
    {"wrong call target", "A call went to another function than the one it was compiled for."},
    {"wrong feedback cell", "A call went to a closure of another function than before."},
    {"wrong value", "A value that was taken as fixed, often the function called, was another."},
    {"wrong name", "A computed property name was not the one seen before."},
    {"wrong instance type", "A value was another kind of object than before."},
    {"not a Smi", "A value that had always been a small integer was something else."},
    {"Smi", "A value that had always been an object or a string was a small integer."},
    {"not a heap number", "A value that had always been a number was something else."},
    {"not a Number", "A value that had always been a number was something else."},
    {"not a Number or Oddball", "A value that had always been a number was a string or an object."},
    {"not a String", "A value that had always been a string was something else."},
    {"not a BigInt", "A value that had always been a BigInt was something else."},
    {"not int32", "A number that had always been a 32-bit integer was not."},
    {"overflow", "Integer arithmetic gave a result beyond 32 bits."},
    {"lost precision", "Integer arithmetic gave a fraction, or a result beyond 32 bits."},
    {"lost precision or NaN", "A number that had always been an integer was a fraction or NaN."},
    {"minus zero", "Integer arithmetic gave -0, which takes a double."},
    {"division by zero", "An integer was divided by zero."},
    {"out of bounds", "An index was outside an array or a string."},
    {"not a JavaScript object",
     "A value that had always been an object was null, undefined or a primitive."},
    {"copy-on-write array's elements changed", "An array that was taken as fixed was written."},
    {"hole", "An array was read where it has no element."},
    {"the array backing store could not be grown", "An array was written far past its end."},
    {"Insufficient type feedback for binary operation", "Some arithmetic ran for the first time."},
    {"Insufficient type feedback for unary operation", "Some arithmetic ran for the first time."},
    {"Insufficient type feedback for compare operation", "A comparison ran for the first time."},
    {"Insufficient type feedback for call", "A call ran for the first time."},
    {"Insufficient type feedback for construct", "A use of new ran for the first time."},
    {"Insufficient type feedback for generic named access",
     "A property access ran for the first time."},
    {"Insufficient type feedback for generic keyed access",
     "An element access ran for the first time."},
    {"Insufficient type feedback for generic global access",
     "A global was used for the first time."},
    {"Insufficient type feedback for object literal", "An object literal ran for the first time."},
    {"Insufficient type feedback for array literal", "An array literal ran for the first time."},
    {"Insufficient type feedback for for-in", "A for-in loop ran for the first time."},
    {"Insufficient type feedback for instanceof", "An instanceof ran for the first time."},
    {"Insufficient type feedback for typeof", "A typeof ran for the first time."},
    {"prepare for on stack replacement (OSR)",
     "A loop moved from Maglev to TurboFan. This is healthy."},
    {"exit from OSR'd inner loop",
     "Code that was compiled for one loop reached its end. This is healthy."},
    {"(unknown)", "The code was invalidated while it waited for a call to return."},
    {"code dependencies", "Something that the code took as fixed, such as a prototype, changed."},
    {"dependent map was deprecated", "A field changed its type, which replaced a shape."},
    {"dependent prototype chain changed",
     "A prototype gained or lost a property, or was replaced."},
    {"dependent property cell changed", "A global or a built-in that was taken as fixed was set."},
    {"dependent field type constness changed",
     "A field that had been set only once was set again."},
    {"dependent field type changed", "A field got an object of another shape than before."},
    {"dependent field representation changed",
     "A field got another kind of value, such as a fraction."},
    {"dependent initial map changed", "A constructor got another prototype."},
    {"dependent allocation site tenuring changed", "Objects from one literal began to live long."},
    {"dependent allocation site transition changed",
     "An array literal's arrays got another kind of element."},
    {"dependent context cell state changed", "A variable that was taken as fixed was set."},
    {"exception with omitted catch handler", "A catch ran for the first time."},
    {"weak objects", "A shape or function that the code was compiled for was collected."},
    {"embedded weak objects cleared",
     "A shape or function that the code was compiled for was collected."},
    {REASON_NOT_DEOPTIMIZED, "The closure that had the optimised code was collected or replaced."},
    {REASON_UNSEEN, "Something that the code assumed keeps changing."},
};

static const struct help flags[] = {
    {"--jitless", "turns every compiler off"},
    {"--lite-mode", "turns every compiler off"},
    {"--disable-optimizing-compilers", "turns the optimising compilers off"},
    {"--max-opt", "keeps hot functions from the top tier"},
    {"--no-opt", "turns TurboFan, the optimising compiler, off"},
    {"--no-use-ic", "turns the inline caches off"},
    {NULL, "A flag of V8 that holds the JIT back."},
};

/* This replaces the viewer's, which would judge every function of one name together. A large
 * program's busiest functions come near this limit as it warms up. */
static const jittop_rule recompilation_loop = {
    .id = "recompilation-loop",
    .table = REOPTIMIZED_TABLE,
    .where = "file!=node:*",
    .by = "function file",
    .measure = JITTOP_GROWTH,
    .limit = 14,
    .cost = "tier!=TurboFan",
    .min_share = 0.15,
    .hides = "endless-compiling",
    .message = "{place} keeps losing its optimised code, and was compiled again {value} times in "
               "{window}. {reason.help}",
    .advice = "Each time, {function} runs unoptimised until it is compiled again. Keep its types, "
              "shapes, prototypes and callees the same, and turn branches that are first taken "
              "late into data. Exits has each line and reason.",
};

static void declare_shared(void)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        jittop_add_table(&tables[i]);
    DECLARE_HELP("code", tiers);
    DECLARE_HELP("jittop.cpu", tiers);
    DECLARE_HELP("exits", reasons);
    DECLARE_HELP(REOPTIMIZED_TABLE, reasons);
    DECLARE_HELP(FLAGS_TABLE, flags);
    jittop_describe("exits", NULL, JITTOP_COUNT,
                    "Deoptimisations: optimised code lost a bet, and went on at this bytecode.");
    jittop_add_rule(&recompilation_loop);

    /* The viewer has a rule of this id, whose limit a large program's warm-up reaches. It is
     * replaced at once, and not only when a sample first has the cause. */
    const struct cause *compiling = &v8_troubles[ENDLESS_COMPILING];
    jittop_add_rule(&(jittop_rule){.id = compiling->id,
                                   .table = "jittop.cpu",
                                   .where = "cause=endless-compiling",
                                   .measure = JITTOP_SHARE,
                                   .flags = JITTOP_TOTAL,
                                   .limit = USUAL_LIMIT,
                                   .warm_up = compiling->warm_up,
                                   .message = compiling->message,
                                   .advice = compiling->advice});
}

void v8_declare_outside(void)
{
    declare_shared();
    jittop_describe("code", NULL, JITTOP_COUNT,
                    "The machine code that is there now, by tier, without WebAssembly's.");
    jittop_describe(REOPTIMIZED_TABLE, NULL, JITTOP_COUNT,
                    "How often new optimised code of a function was met: a lower bound.");
}

void v8_declare_inside(void)
{
    static const struct help table_help[] = {
        {"code", "All code made since the start, freed or not, by tier."},
        {REOPTIMIZED_TABLE, "How often a function was optimised again, and why it had to be."},
        {INVALIDATED_TABLE,
         "Optimised code that was thrown away since something outside it changed."},
    };
    declare_shared();
    jittop_complete("exits", 0);
    jittop_add_table(&invalidated_table);
    jittop_describe("timers", "compile", JITTOP_NANOSECONDS,
                    "Wall time, summed over V8's compiler threads, with their waits for a CPU.");
    DECLARE_HELP(INVALIDATED_TABLE, reasons);
    for (size_t i = 0; i < COUNT_OF(table_help); i++) {
        jittop_describe(table_help[i].name, NULL, JITTOP_COUNT, table_help[i].text);
        jittop_complete(table_help[i].name, 0);
    }
}
