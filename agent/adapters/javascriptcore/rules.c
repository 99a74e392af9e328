/* Of the findings in one function only the first rule's is shown, so causes precede symptoms. */
#include "rules.h"

#include "agent/adapters/common/declare.h"
#include "names.h"

#define NOT_OPTIMISED "tier=LLInt|Baseline"
#define EXCEPTION_EXITS "GenericUnwind|ExceptionCheck"
#define IN_EXCEPTIONS                                                                              \
    JSC_THROWING "|" JSC_MAKING_EXCEPTION "|" JSC_MAKING_ERROR "|*op_throw*|*op_catch"
#define THROW_LESS                                                                                 \
    "Each new Error records the stack, each throw unwinds it, and each catch leaves optimised "    \
    "code. Where failing is usual, return a value such as undefined, or check first; throw only "  \
    "for what is rare."

/* A rule of this form judges the share of CPU time that one function spends in some helpers. */
#define TIME_IN(symbols)                                                                           \
    .table = "jittop.cpu", .where = "state=runtime & symbol=" symbols, .by = "function file",      \
    .measure = JITTOP_SHARE

static const jittop_rule not_compiled[] = {
    {.id = "jit-off",
     .table = JSC_OPTIONS_TABLE,
     .measure = JITTOP_VALUE,
     .limit = 1,
     .where = "option!=useRegExpJIT",
     .cost = NOT_OPTIMISED,
     .min_share = 0.1,
     .message = "{option} is off, so {option.help}",
     .advice = "Remove JSC_{option}=0 from the environment, or --{option}=0 from jsc's options. "
               "Otherwise the program sets it itself, or may not map executable memory.",
     .hides = "too-large|never-optimised|regexp-*|slow-*|dynamic-scope"},
    {.id = "regexp-jit-off",
     .table = JSC_OPTIONS_TABLE,
     .measure = JITTOP_VALUE,
     .limit = 1,
     .where = "option=useRegExpJIT",
     .cost = "symbol=" JSC_REGEXP_INTERPRETER,
     .min_share = 0.1,
     .message = "{option} is off, so {option.help}",
     .advice = "Remove JSC_{option}=0 from the environment, or --{option}=0 from jsc's options.",
     .hides = "regexp-interpreted"},
    {.id = "executable-memory-full",
     .table = "counters",
     .row = JSC_MEMORY_LEFT,
     .measure = JITTOP_VALUE,
     .flags = JITTOP_BELOW,
     .limit = 16 * 1024,
     .cost = NOT_OPTIMISED,
     .min_share = 0.1,
     .message = "Executable memory is full, so hot code is no longer compiled",
     .advice = "Raise JSC_jitMemoryReservationSize (in bytes), or unset it. Otherwise see under "
               "Code which profile grows, and make less code with eval and new Function.",
     .hides = "no-room|never-optimised|regexp-interpreted|slow-*"},
    {.id = "no-room",
     .table = JSC_UNOPTIMISED_TABLE,
     .where = "reason=" JSC_NO_MEMORY,
     .by = "function file",
     .measure = JITTOP_VALUE,
     .limit = 1,
     .cost = NOT_OPTIMISED,
     .min_share = 0.1,
     .message = "{place} stays interpreted: there was no executable memory for it",
     .advice = "Raise JSC_jitMemoryReservationSize (in bytes), or unset it."},
    {.id = "too-large",
     .table = JSC_UNOPTIMISED_TABLE,
     .where = "reason=" JSC_TOO_LARGE,
     .by = "function file",
     .measure = JITTOP_VALUE,
     .limit = 1,
     .cost = NOT_OPTIMISED,
     .min_share = 0.1,
     .message = "{place} is too large to optimise, with {value} of bytecode",
     .advice = "Split it into smaller functions, and move its hot loops into their own. The limit "
               "is JSC_maximumOptimizationCandidateBytecodeCost, about 100 KB by default."},
};

static const jittop_rule leaving_code[] = {
    /* Counting the exits can take most of the time of a throw, so the limit is on the two together.
     */
    {.id = "exceptions",
     .table = "jittop.cpu",
     .where = "symbol=" IN_EXCEPTIONS,
     .measure = JITTOP_SHARE,
     .flags = JITTOP_TOTAL,
     .limit = 0.02,
     .cost = "symbol=" IN_EXCEPTIONS "|" JSC_COUNTING_EXITS,
     .min_share = 0.15,
     .message = "{place} makes, throws or catches exceptions all the time",
     .advice = THROW_LESS,
     .hides = "exit-storm"},
    /* It replaces the viewer's. No recompiling ends such a storm, and no type is at fault. */
    {.id = "exit-storm",
     .table = "exits",
     .where = "reason=" EXCEPTION_EXITS,
     .measure = JITTOP_GROWTH,
     .flags = JITTOP_TOTAL,
     .limit = 50000,
     .window = 5,
     .cost = "symbol=" IN_EXCEPTIONS "|" JSC_COUNTING_EXITS,
     .message = "{place} catches exceptions all the time: {value} exits in {window}",
     .advice = THROW_LESS},
    {.id = "repeated-exits",
     .table = "exits",
     .where = "reason!=" EXCEPTION_EXITS,
     .by = "function",
     .measure = JITTOP_GROWTH,
     .limit = 50000,
     .window = 5,
     .cost = "state=*",
     .message = "{place} keeps leaving optimised code: {value} exits in {window}",
     .advice = "{reason.help}"},
    {.id = "changing-types",
     .table = JSC_TYPE_CHANGES_TABLE,
     .by = "function",
     .measure = JITTOP_GROWTH,
     .limit = 4, /* The TypeScript compiler reaches 2 as it warms up. */
     .window = 60,
     .cost = "state=*",
     .message = "Types keep changing in {function}: {value} recompilations in {window}",
     .advice = "Its BadType exits show where; at op_enter it is an argument. Pass each parameter "
               "one type, or write one function for each type."},
    /* The VM waits twice as long after each discard, so few of them keep a function slow. */
    {.id = "discarded-code",
     .table = JSC_DISCARDS_TABLE,
     .by = "function file",
     .measure = JITTOP_VALUE,
     .limit = 6,
     .cost = NOT_OPTIMISED,
     .min_share = 0.15,
     .message = "{place} runs unoptimised: its optimised code was discarded {value} times",
     .advice = "{reason.help}"},
    /* It replaces the viewer's, whose limit is ordinary warm-up here: TypeScript reaches 6. */
    {.id = "recompilation-loop",
     .table = "jittop.recompilations",
     .by = "function",
     .measure = JITTOP_GROWTH,
     .limit = 10,
     .window = 60,
     .cost = "state=*",
     .blame = "state=*",
     .message = "{row} was recompiled {value} times in {window}",
     .advice = "Its exits show which bet it keeps losing. If it has none, a watchpoint fires: look "
               "for changes to prototypes and globals."},
    /* It replaces the viewer's: with three tiers, a large program takes a minute to warm up. */
    {.id = "endless-compiling",
     .table = "code",
     .measure = JITTOP_RATE,
     .flags = JITTOP_TOTAL,
     .limit = 256 * 1024,
     .window = 30,
     .warm_up = 60,
     .cost = "state=compiler",
     .message = "Compiling does not settle: {value} of new code for {window}",
     .advice = "See which profile grows. Baseline: code from eval or new Function. DFG and FTL: "
               "recompilations, by function under Exits. YarrJIT: patterns built at run time."},
};

static const jittop_rule in_helpers[] = {
    {.id = "regexp-interpreted",
     TIME_IN(JSC_REGEXP_INTERPRETER),
     .limit = 0.1,
     .message = "{place} runs a regular expression that the JIT cannot compile",
     .advice = "The pattern is interpreted. Replace a lookbehind, (?<=a)b or (?<!a)b, by a "
               "capturing group, as in a(b). Write a group with a count, (ab){3} or (ab){2,5}, "
               "out in full, and refer back only to groups that came earlier."},
    {.id = "regexp-rebuilt",
     TIME_IN("RegExp"),
     .limit = 0.2,
     .message = "{place} builds a regular expression again and again",
     .advice = "Build it once, outside the loop or function, or keep it in a Map by its pattern."},
    {.id = "eval",
     TIME_IN("*op_call_direct_eval|eval|Function"),
     .limit = 0.15,
     .message = "{place} evaluates source text again and again",
     .advice = "Code from eval and new Function is parsed or looked up at each call, and starts in "
               "the interpreter. Make the function once and call it with arguments; for data, use "
               "JSON.parse.",
     .hides = "dynamic-scope|parsing"},
    {.id = "dynamic-scope",
     TIME_IN("*op_resolve_scope|*op_get_from_scope|*op_put_to_scope|*op_push_with_scope"),
     .limit = 0.15,
     .message = "{place} looks its variables up by name at every use",
     .advice = "That happens inside a with block, and in a function that calls eval. Write "
               "object.name instead of using with, and move eval out or add \"use strict\"."},
    {.id = "slow-prototypes",
     .table = "jittop.cpu",
     .where =
         "state=runtime & symbol=setPrototypeOf|*__proto__|*op_define_*_property|*op_create_this",
     .measure = JITTOP_SHARE,
     .flags = JITTOP_TOTAL, /* A fresh class costs time in its maker and in its constructor. */
     .limit = 0.3,
     .message = "{place} makes a new class or changes a prototype every time",
     .advice = "Define each class once, at the top level, and give an object its prototype when it "
               "is made, with new or Object.create."},
    {.id = "slow-definitions",
     TIME_IN("definePropert*|__define?etter__|freeze|seal|preventExtensions"),
     .limit = 0.3,
     .message = "{place} defines or locks the properties of one object after another",
     .advice = "Assign plain properties in the constructor, put getters and setters in the class, "
               "and freeze only what is made once."},
    {.id = "slow-proxy",
     .table = "jittop.cpu",
     .where = "symbol=performProxyObject*",
     .by = "function file",
     .measure = JITTOP_SHARE,
     .limit = 0.2,
     .message = "{place} goes through a Proxy at every access",
     .advice = "Read the values once before the loop, or use the object behind the Proxy.",
     .hides = "megamorphic"},
    {.id = "slow-delete",
     TIME_IN("*op_del_by_*"),
     .limit = 0.15,
     .message = "{place} keeps deleting properties, which changes the object's shape",
     .advice = "Set the property to undefined instead, or use a Map for keys that come and go."},
    {.id = "slow-property",
     TIME_IN("*op_get_by_id*|*op_put_by_id*|*op_in_by_id|*op_get_length|*op_instanceof"),
     .limit = 0.2,
     .message = "{place} looks a property up by name at every access",
     .advice = "The objects there come in too many shapes, or in one that cannot be cached. Give "
               "them the same properties in the same order, from one class, and avoid delete, "
               "Proxy and changes to prototypes."},
    {.id = "slow-element",
     TIME_IN("*op_get_by_val*|*op_put_by_val*|*op_in_by_val|*op_enumerator_*_val"),
     .limit = 0.25,
     .message = "{place} takes the generic path for object[key] at every access",
     .advice = "For keys that vary, use a Map. Keep arrays dense and not frozen, and index them "
               "only by integers from 0 to their length. Avoid Proxy here, and numbered "
               "properties on any prototype."},
    {.id = "slow-enumeration",
     TIME_IN("*op_get_property_enumerator|*op_enumerator_next"),
     .limit = 0.2,
     .message = "{place} makes a string of every key in its for-in loop",
     .advice = "Loop over an array by index or with for-of, and over changing keys with a Map."},
    {.id = "slow-arithmetic",
     TIME_IN("*op_sub|*op_mul|*op_div|*op_mod|*op_bit*|*op_?shift|*op_urshift|*op_negate|*op_inc|"
             "*op_dec|*op_to_num*"),
     .limit = 0.25,
     .message = "{place} does arithmetic on values that are not plain numbers",
     .advice = "Convert strings and objects once, with Number(), before the loop. Use BigInt only "
               "where 53 bits are too few."},
    {.id = "slow-arguments",
     TIME_IN("*op_create_*_arguments|*op_*_varargs|*op_spread|*op_new_array_with_spread"),
     .limit = 0.3,
     .message = "{place} copies an argument list or a spread array every time",
     .advice = "Pass the array itself, name the parameters, and grow an array with push, not "
               "[...all, one]."},
    {.id = "slow-copies",
     TIME_IN("cloneObject|copyDataProperties|assign"),
     .limit = 0.4,
     .message = "{place} copies a whole object every time",
     .advice = "Add to one object or Map in place, instead of building {...all, one} anew."},
    {.id = "slow-locale",
     TIME_IN("toLocale*String|localeCompare|NumberFormat|DateTimeFormat|Collator"),
     .limit = 0.4,
     .message = "{place} sets up a locale's rules for every value",
     .advice = "Make one Intl.NumberFormat, Intl.DateTimeFormat or Intl.Collator, keep it, and "
               "call its format or compare."},
    {.id = "slow-strings",
     TIME_IN(JSC_JOINING_STRINGS),
     .limit = 0.4,
     .message = "{place} reads a string that is still being joined, which copies it each time",
     .advice = "Collect the pieces, and read the string only when it is complete."},
    {.id = "megamorphic",
     .table = "jittop.cpu",
     .where = "tier=FTL & symbol=" JSC_STUB,
     .by = "function file",
     .measure = JITTOP_SHARE,
     .limit = 0.15,
     .message = "{place} is not specialised: it meets many callees or shapes, or a Proxy",
     .advice = "Let each call and property access meet few: build the objects with one class, "
               "or sort the work by kind and give each kind its own loop."},
    {.id = "parsing",
     .table = "jittop.cpu",
     .where = "symbol=" JSC_PARSER,
     .measure = JITTOP_SHARE,
     .flags = JITTOP_TOTAL,
     .limit = 0.3,
     .warm_up = 10,
     .blame = "symbol=*op_call_direct_eval|eval|Function|load",
     .message = "Source text is parsed again and again",
     .advice = "Look for eval, new Function, or a script that is loaded for each use. Make each "
               "function once, and keep it."},
    {.id = "collecting",
     .table = "jittop.cpu",
     .where = "state=gc",
     .measure = JITTOP_SHARE,
     .flags = JITTOP_TOTAL,
     .limit = 0.4,
     .blame = "state=gc & file=?*",
     .message = "The garbage collector is busy, most of all for what {place} allocates",
     .advice = "Make fewer objects, arrays, closures and strings there, or reuse them. Keep fewer "
               "alive: a typed array holds many numbers as one object."},
};

/* This comes last, since it is for a function of which no other rule knows more. */
static const jittop_rule unexplained[] = {
    {.id = "never-optimised",
     .table = "jittop.cpu",
     .where = NOT_OPTIMISED " & state=interpreted|compiled & function=?*",
     .by = "function file",
     .measure = JITTOP_SHARE,
     .limit = 0.4,
     .min_denominator = 1e9, /* On a busy machine, the compiler's threads may be late. */
     .message = "{place} is hot but is not optimised: it runs in {tier}",
     .advice = "Look for JSC_ options that hold the compilers back, such as thresholdFor..., "
               "jitPolicyScale or an allow list, and for a debugger. If the function is made anew "
               "for each use, by eval or new Function, make it once."},
};

void jsc_declare_rules(void)
{
    DECLARE_RULES(not_compiled);
    DECLARE_RULES(leaving_code);
    DECLARE_RULES(in_helpers);
    DECLARE_RULES(unexplained);
}
