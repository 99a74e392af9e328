/* The rules on counts. What one sample shows is a cause, and is in causes.c. Of the findings in one
 * function only the first rule's is shown, so a more exact rule comes before a more general one. */
#include "rules.h"

#include "agent/adapters/common/declare.h"
#include "names.h"

#define NOT_OPTIMISED "tier=LLInt|Baseline & cause="
#define EXCEPTION_EXITS "GenericUnwind|ExceptionCheck"

/* No cost reaches this share, so it keeps a rule for when CPU time is not known. */
#define WITHOUT_SAMPLES 2

static const jittop_rule rules[] = {
    {.id = "too-large",
     .table = JSC_UNOPTIMISED_TABLE,
     .where = "reason=" JSC_TOO_LARGE,
     .by = "function file",
     .measure = JITTOP_VALUE,
     .limit = 1,
     .cost = NOT_OPTIMISED,
     .min_share = 0.15,
     .message = "{place} is too large to optimise, with {value} of bytecode",
     .advice = "Split it into smaller functions, and move its hot loops into their own. The limit "
               "is JSC_maximumOptimizationCandidateBytecodeCost, about 100 KB by default."},
    /* It replaces the viewer's. Where there are samples, they tell what the exceptions cost. */
    {.id = "exit-storm",
     .table = "exits",
     .where = "reason=" EXCEPTION_EXITS,
     .measure = JITTOP_GROWTH,
     .flags = JITTOP_TOTAL,
     .limit = 50000,
     .window = 5,
     .cost = "cause=throwing",
     .min_share = WITHOUT_SAMPLES,
     .message = "{place} catches exceptions all the time: {value} exits in {window}",
     .advice = JSC_THROW_LESS},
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
    /* Unoptimised code is usual in a large program, so this judges each function by itself. */
    {.id = "not-optimised",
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
    DECLARE_RULES(rules);
}
