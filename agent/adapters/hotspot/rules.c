#include "rules.h"

#include "agent/adapters/common/declare.h"
#include "explain.h"
#include "vm/blobs.h"

#define THROWING                                                                                   \
    SYMBOL_EXCEPTION "|*.fillInStackTrace(*|InterpreterRuntime::*xception*|JVM_handle_*signal"
#define UNOPTIMISED "state=interpreted|compiled|compiler & tier!=C2"
#define STORM_ADVICE                                                                               \
    "{reason.help} Each trap costs microseconds. -XX:-OmitStackTraceInFastThrow makes a trap of "  \
    "every exception that the JVM itself throws, so remove that flag if it is set."

/* Causes come before their symptoms, since only the first finding in a function is shown. */
static const jittop_rule rules[] = {
    {.id = "jit-off",
     .table = TABLE_LIMITS,
     .where = "effect=" EFFECT_NO_COMPILER,
     .message = "{flag} turns the JIT off, so everything is interpreted",
     .advice = "Remove the flag. If it is not on the command line, look in JAVA_TOOL_OPTIONS and "
               "JDK_JAVA_OPTIONS.",
     .measure = JITTOP_VALUE,
     .limit = 1,
     .cost = "state=interpreted",
     .min_share = 0.1,
     .hides = "method-*"},
    {.id = "code-cache-full",
     .table = TABLE_LIMITS,
     .where = "effect=" EFFECT_CACHE_FULL,
     .message = "The code cache is full at {flag}, so hot code is not compiled",
     .advice = "Raise -XX:ReservedCodeCacheSize, whose default is 240m, or remove it. Leave "
               "-XX:+UseCodeCacheFlushing on, or the compilers stop for good.",
     .measure = JITTOP_VALUE,
     .limit = 1,
     .cost = UNOPTIMISED,
     .min_share = 0.1,
     .hides = "endless-compiling|recompilation-loop|method-given-up|method-not-optimised"},
    {.id = "optimiser-off",
     .table = TABLE_LIMITS,
     .where = "effect=" EFFECT_NO_C2,
     .message = "{flag} keeps the optimising compiler off, so hot code stays in C1's quick form",
     .advice = "Remove {flag} for a program that runs for more than a few seconds. Build tools and "
               "IDEs add it to start faster; look in JAVA_TOOL_OPTIONS too.",
     .measure = JITTOP_VALUE,
     .limit = 1,
     .warm_up = 1,
     .cost = "state=compiled & tier=C1*",
     .min_share = 0.25,
     .hides = "megamorphic-call|method-not-optimised"},
    {.id = "compiler-held-back",
     .table = TABLE_LIMITS,
     .where = "effect=" EFFECT_NO_OSR "|" EFFECT_LATE,
     .message = "{flag} keeps hot code from being optimised",
     .advice = "{effect.help} Remove the flag.",
     .measure = JITTOP_VALUE,
     .limit = 1,
     .warm_up = 1,
     .cost = "state=interpreted|compiled & tier!=C2",
     .min_share = 0.4},
    {.id = "inlining-off",
     .table = TABLE_LIMITS,
     .where = "effect=" EFFECT_NO_INLINING,
     .message = "{flag} keeps the compilers from inlining any method",
     .advice = "{effect.help} Remove the flag.",
     .measure = JITTOP_VALUE,
     .limit = 1,
     .cost = "state=compiled",
     .min_share = 0.25},

    {.id = "method-too-large",
     .table = TABLE_REFUSED,
     .where = "reason=" REASON_TOO_LARGE,
     .by = "function",
     .message = "{place} is too large to compile: {function} has {value} bytes of bytecode",
     .advice = "Split the method into several of under 8,000 bytes each. If it is generated and "
               "cannot be split, run with -XX:-DontCompileHugeMethods.",
     .measure = JITTOP_VALUE,
     .limit = 1,
     .cost = "state=interpreted",
     .min_share = 0.05},
    {.id = "method-excluded",
     .table = TABLE_REFUSED,
     .where = "reason=" REASON_EXCLUDED,
     .by = "function",
     .message = "{place} is never compiled: {flag} bars methods such as {function}",
     .advice = "Remove {flag}, or change its pattern so that this method is compiled.",
     .measure = JITTOP_VALUE,
     .limit = 1,
     .cost = "state=interpreted",
     .min_share = 0.05},
    {.id = "method-given-up",
     .table = TABLE_REFUSED,
     .where = "reason=" REASON_GIVEN_UP "|" REASON_NO_OSR,
     .by = "function",
     .message = "{place} stays interpreted: the compilers have given up on {function}",
     .advice = "{reason.help} Move its hot loop into a small method of its own, outside any switch "
               "expression or argument list. -XX:+PrintCompilation gives the compiler's reason.",
     .measure = JITTOP_VALUE,
     .limit = 1,
     .cost = "state=interpreted",
     .min_share = 0.05},
    {.id = "method-not-optimised",
     .table = TABLE_REFUSED,
     .where = "reason=" REASON_C1_ONLY,
     .by = "function",
     .message = "{place} is never optimised: C2 has given up on {function}",
     .advice = "The method is too complex for C2, or was recompiled too often. Split it. "
               "-XX:+PrintCompilation gives C2's reason, after COMPILE SKIPPED.",
     .measure = JITTOP_VALUE,
     .limit = 1,
     .cost = "state=compiled & tier=C1*",
     .min_share = 0.1},

    /* This replaces the viewer's rule, whose limit is more than a storm of traps may reach. */
    {.id = "exit-storm",
     .table = TABLE_TRAPS,
     .by = "function",
     .message = "{place} keeps leaving compiled code: {value} {reason} traps in {window}",
     .advice = STORM_ADVICE,
     .measure = JITTOP_GROWTH,
     .limit = 2000,
     .window = 5,
     .cost = "state=runtime|interpreted",
     .min_share = 0.05},
    {.id = "hot-exceptions",
     .table = "jittop.cpu",
     .where = "state=runtime & symbol=" THROWING,
     .message = "{place} throws exceptions so often that making and catching them is the work",
     .advice =
         "Test for the case beforehand, or return a value for it. If it must be an exception, "
         "catch it close by and make it without a stack trace: super(message, null, false, "
         "false).",
     .measure = JITTOP_SHARE,
     .flags = JITTOP_TOTAL,
     .limit = 0.2},
    {.id = "megamorphic-call",
     .table = "jittop.cpu",
     .where = "symbol=" SYMBOL_MEGAMORPHIC,
     .by = "function file line",
     .message = "{place} calls a method on objects of many classes, so the call is never inlined",
     .advice = "C2 inlines a call that meets at most two classes. Give each class a loop or a call "
               "of its own, test for the commonest with instanceof, or switch on a field instead.",
     .measure = JITTOP_SHARE,
     .limit = 0.12},
    {.id = "unresolved-call",
     .table = "jittop.cpu",
     .where = "symbol=" SYMBOL_RESOLUTION,
     .by = "function",
     .message = "{place} looks up the method that it calls anew at every call",
     .advice = "The JVM does that while the method's class is being initialised. Move the work out "
               "of the static initialiser, or into methods of another class.",
     .measure = JITTOP_SHARE,
     .limit = 0.2},
    {.id = "contended-lock",
     .table = "jittop.cpu",
     .where = "symbol=" SYMBOL_LOCKING,
     .by = "function",
     .message = "{place} spins for a lock that other threads hold",
     .advice = "Take the lock less often, give each thread its own state, or use a class of "
               "java.util.concurrent such as LongAdder or ConcurrentHashMap.",
     .measure = JITTOP_SHARE,
     .limit = 0.2},
    {.id = "collecting",
     .table = "jittop.cpu",
     .where = "state=gc",
     .message =
         "The collector runs so much that the heap (-Xmx) is too small for what is allocated",
     .advice = "Raise -Xmx to at least twice the live data, allocate fewer objects that live long, "
               "and remove calls of System.gc().",
     .measure = JITTOP_SHARE,
     .flags = JITTOP_TOTAL,
     .limit = 0.35,
     .min_denominator = 1e9,
     .blame = "state=compiled|interpreted|runtime"},

    /* These replace the viewer's rules, whose limits are ordinary warm-up for a JVM. */
    {.id = "recompilation-loop",
     .table = "jittop.recompilations",
     .message = "{row} was recompiled {value} times in {window}",
     .advice = "Its exits show which bet C2 keeps losing. If it has none, something that it "
               "depends on keeps changing, such as a MutableCallSite or a redefined class.",
     .measure = JITTOP_GROWTH,
     .limit = 20,
     .window = 60},
    {.id = "endless-compiling",
     .table = "code",
     .message = "Compiling does not settle: {value} of new code for {window}",
     .advice = "If as much is freed, raise -XX:ReservedCodeCacheSize. If classes_loaded keeps "
               "rising, cache the classes that the program generates.",
     .measure = JITTOP_RATE,
     .flags = JITTOP_TOTAL,
     .limit = 256 * 1024,
     .window = 60,
     .warm_up = 180,
     .cost = "state=compiler",
     .min_share = 0.1},
};

/* The log is read ten times a second, and holds four or five traps. */
static const jittop_rule logged_storm = {
    .id = "exit-storm",
    .table = TABLE_TRAPS,
    .by = "function",
    .message = "{place} keeps leaving compiled code: its {reason} traps fill the JVM's log",
    .advice = STORM_ADVICE,
    .measure = JITTOP_RATE,
    .limit = 15,
    .window = 4,
    .cost = "state=runtime|interpreted",
    .min_share = 0.05,
};

void hotspot_add_rules(void)
{
    DECLARE_RULES(rules);
}

void hotspot_add_rules_for_log(void)
{
    jittop_add_rule(&logged_storm);
}
