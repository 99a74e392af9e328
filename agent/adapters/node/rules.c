#include "agent/adapters/node/rules.h"

#include "agent/adapters/common/declare.h"
#include "agent/adapters/node/explain.h"

#define IN_ONE_FUNCTION "function file"

/* Nobody can mend Node's own JavaScript, and its inline caches are megamorphic by design. */
#define IN_THE_PROGRAM "function=?* & file!=node:*"
#define IN_HELPER(symbols) "state=runtime & " IN_THE_PROGRAM " & symbol=" symbols
#define RUNTIME "v8::internal::Runtime_"

#define INLINE_CACHES "*IC*|" RUNTIME "[GS]et*Property"
#define STRING_READERS "StringPrototypeCharAt|StringPrototypeCharCodeAt|StringPrototypeCodePointAt"
#define GENERIC_OPERATORS                                                                          \
    "Add|Subtract|Multiply|Divide|Modulus|Bitwise[A-Z][a-z][a-z]|BitwiseOr|LessThan|GreaterThan|"  \
    "*ThanOrEqual|ToNum*|NonNumberToNum*|StringToNumber"

#define OPTIMIZED "tier=Maglev|TurboFan"

#define BOUNDS_ADVICE                                                                              \
    "Compare the index with 0 and with the length before you use it, with < and not <=. "          \
    "Do not read past the end and then test the result for undefined or NaN."

/* Of the findings in one function only the first rule's is shown, so causes precede effects. */
static const jittop_rule rules[] = {
    {
        .id = "jit-off",
        .table = FLAGS_TABLE,
        .measure = JITTOP_VALUE,
        .limit = 1,
        .cost = IN_THE_PROGRAM " & state=interpreted|compiled|runtime",
        .min_share = 0.1,
        .hides = "megamorphic-*|uncached-access|changing-shapes|too-large",
        .message = "the flag {flag} {flag.help}",
        .advice = "Start Node without {flag}. Look for it on the command line, in NODE_OPTIONS and "
                  "in calls of v8.setFlagsFromString.",
    },
    {
        .id = "too-large",
        .table = OBSTACLES_TABLE,
        .where = "reason=" REASON_TOO_LARGE,
        .by = IN_ONE_FUNCTION,
        .measure = JITTOP_VALUE,
        .limit = 1,
        .cost = "state=interpreted|compiled|runtime",
        .min_share = 0.15,
        .message = "{place} is too large a function to be optimised",
        .advice = "TurboFan takes on at most 60 KB of bytecode. Split {function} into smaller "
                  "functions, or have its generator emit several.",
    },
    {
        /* This replaces the viewer's, which would judge every function of one name together. */
        .id = "recompilation-loop",
        .table = REOPTIMIZED_TABLE,
        .where = "file!=node:*",
        .by = IN_ONE_FUNCTION,
        .measure = JITTOP_GROWTH,
        .limit = 20,
        .cost = "tier!=TurboFan",
        .min_share = 0.15,
        .hides = "endless-compiling",
        .message =
            "{place} keeps losing its optimised code, and was compiled again {value} times in "
            "{window}. {reason.help}",
        .advice =
            "Each time, {function} runs unoptimised until it is compiled again. Keep its "
            "types, shapes, prototypes and callees the same, and turn branches that are "
            "first taken late into data. Under \"jittop run\", Exits has each line and reason.",
    },
    {
        .id = "out-of-bounds",
        .table = OBSTACLES_TABLE,
        .where = "reason=" REASON_OUT_OF_BOUNDS "|" REASON_PAST_THE_END " & file!=node:*",
        .by = IN_ONE_FUNCTION,
        .measure = JITTOP_VALUE,
        .limit = 1,
        .cost = "state=compiled|runtime|gc",
        .min_share = 0.3,
        .message = "{place} uses an index that is out of bounds. {reason.help}",
        .advice = BOUNDS_ADVICE,
    },
    {
        .id = "out-of-bounds-call",
        .table = "jittop.cpu",
        .where = IN_HELPER(STRING_READERS) " & tier=TurboFan",
        .by = IN_ONE_FUNCTION,
        .measure = JITTOP_SHARE,
        .limit = 0.2,
        .message = "{place} reads a string by a call, as V8 does once an index was out of bounds",
        .advice = BOUNDS_ADVICE,
    },
    {
        .id = "dictionary-objects",
        .table = OBSTACLES_TABLE,
        .where = "reason=" REASON_DICTIONARY,
        .by = IN_ONE_FUNCTION,
        .measure = JITTOP_VALUE,
        .limit = 1,
        .cost = IN_HELPER(INLINE_CACHES),
        .blame = IN_HELPER(INLINE_CACHES),
        .min_share = 0.25,
        .message =
            "{place} works on objects in dictionary mode, so each access searches a hash table",
        .advice = "An object becomes a dictionary by delete, by Object.create(null) or by many "
                  "computed keys. Set a property to undefined instead of deleting it, make records "
                  "with a literal or a class, and use a Map for keys that vary.",
    },
    {
        .id = "changing-shapes",
        .table = "jittop.cpu",
        .where = IN_HELPER(RUNTIME "*Property*|" RUNTIME "*IC*|DeleteProperty|*SetPrototype*"),
        .by = IN_ONE_FUNCTION,
        .measure = JITTOP_SHARE,
        .limit = 0.35,
        .message = "{place} changes or searches an object's shape in V8's runtime at every access",
        .advice = "This follows delete, a change of prototype, ever new property names, and an "
                  "index that is negative or far out of bounds. Create each object with all of its "
                  "properties, set one to undefined instead of deleting it, and use a Map for keys "
                  "that vary.",
    },
    {
        /* Before Node 24, a megamorphic store has no builtin of its own. */
        .id = "megamorphic-access",
        .table = "jittop.cpu",
        .where = IN_HELPER("LoadIC*_Megamorphic|StoreIC*") " & " OPTIMIZED,
        .by = IN_ONE_FUNCTION,
        .measure = JITTOP_SHARE,
        .limit = 0.2,
        .message =
            "{place} meets objects of many shapes (megamorphic), so each access is a look-up",
        .advice = "Give these objects one shape: the same properties in the same order, from one "
                  "literal or one class that is defined once. Keep what varies in a field's value, "
                  "and not in its name or in a new class.",
    },
    {
        .id = "megamorphic-key",
        .table = "jittop.cpu",
        .where = IN_HELPER("*Keyed*IC*_Megamorphic"),
        .by = IN_ONE_FUNCTION,
        .measure = JITTOP_SHARE,
        .limit = 0.25,
        .message = "{place} has met many keys or shapes, or an index out of bounds, so each [key] "
                   "is a look-up (megamorphic)",
        .advice = "For an array, check the index first: one that is negative leaves the access "
                  "slow for good. "
                  "For keys that vary, use a Map, or name each property in the code and give the "
                  "objects one shape.",
    },
    {
        .id = "megamorphic-call",
        .table = "jittop.cpu",
        .where = IN_HELPER("Call_Receiver*|CallFunction_*|CallBoundFunction") " & " OPTIMIZED,
        .by = IN_ONE_FUNCTION,
        .measure = JITTOP_SHARE,
        .limit = 0.2,
        .message = "{place} calls many different functions (megamorphic), so none is inlined",
        .advice = "Have this call reach one function, and pass what varies as data or keep it in a "
                  "field. Define functions and classes once, outside the code that runs often.",
    },
    {
        .id = "proxy",
        .table = "jittop.cpu",
        .where = IN_HELPER("Proxy*Property|CallProxy|ConstructProxy"),
        .by = IN_ONE_FUNCTION,
        .measure = JITTOP_SHARE,
        .limit = 0.25,
        .message = "{place} goes through a Proxy, whose traps are looked up and checked each time",
        .advice = "Work on the plain object in hot code, or read each value once, before the loop.",
    },
    {
        .id = "dynamic-scope",
        .table = "jittop.cpu",
        .where = IN_HELPER(RUNTIME "*LookupSlot*"),
        .by = IN_ONE_FUNCTION,
        .measure = JITTOP_SHARE,
        .limit = 0.2,
        .message = "{place} looks its variables up by name, since a with or an eval may hide them",
        .advice = "Take the with statement or the direct eval out of {function} and the functions "
                  "around it.",
    },
    {
        .id = "uncached-access",
        .table = "jittop.cpu",
        .where = IN_HELPER("*IC*") " & tier=TurboFan",
        .by = IN_ONE_FUNCTION,
        .measure = JITTOP_SHARE,
        .limit = 0.35,
        .message = "{place} has an access that the optimiser could not specialise ({symbol})",
        .advice = "Look for objects in dictionary mode, and for arrays that are sparse or frozen. "
                  "Use plain objects of one shape, and fill arrays from the start.",
    },
    {
        .id = "mixed-types",
        .table = "jittop.cpu",
        .where = IN_HELPER(GENERIC_OPERATORS) " & tier=TurboFan",
        .by = IN_ONE_FUNCTION,
        .measure = JITTOP_SHARE,
        .limit = 0.25,
        .message =
            "{place} computes with values of mixed types, so each operation is a call ({symbol})",
        .advice = "Keep the operands numbers. Convert strings once, where they come in, and look "
                  "for undefined from a missing property or a read that is out of bounds.",
    },
    {
        .id = "exceptions",
        .table = "jittop.cpu",
        .where =
            IN_HELPER(RUNTIME "*Throw*|" RUNTIME "Unwind*|*ErrorConstructor|*CaptureStackTrace"),
        .by = IN_ONE_FUNCTION,
        .measure = JITTOP_SHARE,
        .limit = 0.25,
        .message = "{place} keeps making or throwing exceptions, each of which walks the stack",
        .advice = "Return a value for a case that is expected, and throw only for what is rare.",
    },
    {
        /* This replaces the viewer's, whose limit a large program's warm-up reaches. */
        .id = "endless-compiling",
        .table = "jittop.cpu",
        .where = "state=compiler & " IN_THE_PROGRAM
                 " & symbol=*FunctionConstructor|*Eval*|*Contextify*|RegExp*",
        .by = IN_ONE_FUNCTION,
        .measure = JITTOP_SHARE,
        .limit = 0.15,
        .warm_up = 1,
        .hides = "collector",
        .message =
            "{place} keeps compiling new code ({symbol}), which starts unoptimised each time",
        .advice = "Call eval, new Function, new RegExp or vm once and keep the result. Pass what "
                  "varies as "
                  "an argument, and not in the source text.",
    },
    {
        /* Much of what a collection costs is the page faults of a heap that grows again. */
        .id = "collector",
        .table = "jittop.cpu",
        .where = "state=gc|kernel",
        .flags = JITTOP_TOTAL,
        .measure = JITTOP_SHARE,
        .limit = 0.35,
        .cost = "state=gc",
        .min_share = 0.2,
        .min_denominator = 1e9,
        .blame = "state=gc & " IN_THE_PROGRAM,
        .message = "the garbage collector is busy, and {place} sets it off most",
        .advice = "Allocate less: reuse objects and arrays, and keep fewer of them alive. If "
                  "the heap is near its limit, raise --max-old-space-size; for many short-lived "
                  "objects, raise --max-semi-space-size.",
    },
};

void node_add_rules(void)
{
    DECLARE_RULES(rules);
}
