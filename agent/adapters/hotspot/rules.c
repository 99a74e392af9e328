#include "rules.h"

#include "agent/adapters/common/declare.h"
#include "explain.h"
#include "vm/blobs.h"

#define STACK_TRACE "*.fillInStackTrace(*"
#define THROWING                                                                                   \
    STACK_TRACE "|" SYMBOL_EXCEPTION "|InterpreterRuntime::*xception*|JVM_handle_*signal"
#define OWN_CODE "file!=|java/*|javax/*|jdk/*|sun/*"
/* C1 calls the runtime for much that C2 does in line, such as dividing longs. */
#define IN_C1 "state=compiled|runtime & tier=C1*"
#define UNOPTIMISED "state=interpreted|compiled|compiler & tier!=C2"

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
     .hides = "method-*|not-optimised"},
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
     .hides = "endless-compiling|recompilation-loop|method-given-up|*not-optimised"},
    {.id = "optimiser-off",
     .table = TABLE_LIMITS,
     .where = "effect=" EFFECT_NO_C2,
     .message = "{flag} keeps the optimising compiler off, so hot code stays in C1's quick form",
     .advice = "Remove {flag} for a program that runs for more than a few seconds. Build tools and "
               "IDEs add it to start faster; look in JAVA_TOOL_OPTIONS too.",
     .measure = JITTOP_VALUE,
     .limit = 1,
     .warm_up = 1,
     .cost = IN_C1,
     .min_share = 0.25,
     .hides = "megamorphic-call|*not-optimised|optimisation-off"},
    {.id = "compiler-held-back",
     .table = TABLE_LIMITS,
     .where = "effect=" EFFECT_NO_OSR "|" EFFECT_LATE,
     .message = "{flag} keeps hot code from being optimised",
     .advice = "{effect.help} Remove the flag.",
     .measure = JITTOP_VALUE,
     .limit = 1,
     .warm_up = 1,
     .cost = "state=interpreted|compiled & tier!=C2",
     .min_share = 0.4,
     .hides = "not-optimised"},
    {.id = "optimisation-off",
     .table = TABLE_LIMITS,
     .where = "effect=" EFFECT_NO_INLINING "|" EFFECT_NO_ESCAPE_ANALYSIS "|" EFFECT_NO_VECTORS,
     .message = "{flag} takes one of its main optimisations from the compiler",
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
     .min_share = 0.05,
     .hides = "not-optimised"},
    {.id = "method-excluded",
     .table = TABLE_REFUSED,
     .where = "reason=" REASON_EXCLUDED,
     .by = "function",
     .message = "{place} is never compiled: {flag} bars methods such as {function}",
     .advice = "Remove {flag}, or change its pattern so that this method is compiled.",
     .measure = JITTOP_VALUE,
     .limit = 1,
     .cost = "state=interpreted",
     .min_share = 0.05,
     .hides = "not-optimised"},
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
     .min_share = 0.05,
     .hides = "not-optimised"},
    {.id = "method-not-optimised",
     .table = TABLE_REFUSED,
     .where = "reason=" REASON_C1_ONLY,
     .by = "function",
     .message = "{place} is never optimised: C2 has given up on {function}",
     .advice = "The method is too complex for C2, or was recompiled too often. Split it. "
               "-XX:+PrintCompilation gives C2's reason, after COMPILE SKIPPED.",
     .measure = JITTOP_VALUE,
     .limit = 1,
     .cost = IN_C1,
     .min_share = 0.1,
     .hides = "not-optimised"},

    /* This replaces the viewer's rule, whose limit is more than a storm of traps may reach. */
    {.id = "exit-storm",
     .table = TABLE_TRAPS,
     .by = "function",
     .message = "{place} keeps leaving compiled code: {value} {reason} traps in {window}",
     .advice = "{reason.help} Each trap costs microseconds. -XX:-OmitStackTraceInFastThrow makes a "
               "trap of every exception that the JVM itself throws, so remove it if it is set.",
     .measure = JITTOP_GROWTH,
     .limit = 2000,
     .window = 5,
     .cost = "state=runtime|interpreted",
     .min_share = 0.05,
     .hides = "exception-handling|not-optimised"},
    {.id = "hot-exceptions",
     .table = "jittop.cpu",
     .where = "symbol=" STACK_TRACE " & " OWN_CODE,
     .by = "function",
     .message = "{place} causes so many exceptions that filling in their stack traces is the work",
     .advice = "Test for the case beforehand, or return a value for it rather than throw. If it "
               "must be an exception, make it without a stack trace: super(message, null, false, "
               "false).",
     .measure = JITTOP_SHARE,
     .limit = 0.15,
     .hides = "exception-handling"},
    {.id = "exception-handling",
     .table = "jittop.cpu",
     .where = "state=runtime & symbol=" THROWING,
     .message = "{place} spends its time on throwing and catching exceptions",
     .advice = "Return a value rather than throw. An exception is cheap only if it has no stack "
               "trace, and is caught in the method that throws it or one that inlines that.",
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
    {.id = "collecting",
     .table = "jittop.cpu",
     .where = "state=gc",
     .message = "The collector is busy: the heap is tight, or too much is allocated",
     .advice = "Raise -Xmx to at least twice the live data, allocate fewer objects that live long, "
               "and remove calls of System.gc().",
     .measure = JITTOP_SHARE,
     .flags = JITTOP_TOTAL,
     .limit = 0.35,
     .min_denominator = 1e9,
     .blame = OWN_CODE},

    /* These replace the viewer's rules, whose limits are ordinary warm-up for a JVM. */
    {.id = "recompilation-loop",
     .table = TABLE_UNSTABLE,
     .message = "{place} is compiled again and again, because {function} keeps losing its code",
     .advice = "Its exits show which bet C2 keeps losing. If it has none, something that it "
               "depends on keeps changing, such as a MutableCallSite or a redefined class. Keep a "
               "value that changes in a field instead.",
     .measure = JITTOP_GROWTH,
     .flags = JITTOP_TOTAL,
     .limit = 10,
     .cost = UNOPTIMISED,
     .min_share = 0.1,
     .hides = "endless-compiling|not-optimised"},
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

    /* While a JVM warms up its compilers are busy, which keeps this share far lower. */
    {.id = "not-optimised",
     .table = "jittop.cpu",
     .where = "state=interpreted|compiled & tier!=C1|C2",
     .message = "{place} stays in the interpreter or in profiling code, while the compilers idle",
     .advice = "Look for a debugger or an agent that steps or traces methods, for a -XX flag that "
               "sets a threshold, and for code that is generated, run briefly and dropped.",
     .measure = JITTOP_SHARE,
     .flags = JITTOP_TOTAL,
     .limit = 0.75,
     .warm_up = 2,
     .min_denominator = 1e9},
};

void hotspot_add_rules(void)
{
    DECLARE_RULES(rules);
}

/* A trap takes four records, so the limit is reached by eight readings of a log that it fills. */
void hotspot_add_rules_for_log(unsigned log_length)
{
    for (size_t i = 0; i < LENGTH(rules); i++) {
        jittop_rule rule = rules[i];
        if (strcmp(rule.id, "exit-storm") != 0)
            continue;
        rule.message = "{place} keeps leaving compiled code: its {reason} traps fill the JVM's log";
        rule.limit = 2.0 * log_length;
        jittop_add_rule(&rule);
    }
}
