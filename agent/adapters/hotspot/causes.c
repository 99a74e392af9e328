#include "causes.h"

#include "agent/adapters/common/clock.h"
#include "agent/adapters/common/declare.h"
#include "tables/declarations.h"
#include "x86_64.h"

#include <stdlib.h>

#define VERDICT(name) (CAUSE_OF_VERDICTS + VERDICT_##name)
#define OBSTACLE(name) (CAUSE_OF_OBSTACLES + OBSTACLE_##name)

/* In the rows for flags, {flag} stands for the one in force. */
static const struct cause rows[CAUSE_KINDS] = {
    [EFFECT_NO_COMPILER] = {CAUSE_JIT_OFF,
                            .message = "{flag} turns the JIT off, so everything is interpreted",
                            .advice = "Remove the flag. If it is not on the command line, look in "
                                      "JAVA_TOOL_OPTIONS and JDK_JAVA_OPTIONS."},
    [EFFECT_CACHE_FULL] =
        {.id = "code-cache-full",
         .message = "The code cache is full at {flag}, so hot code is not compiled",
         .advice = "Raise -XX:ReservedCodeCacheSize, whose default is 240m, or remove it. Leave "
                   "-XX:+UseCodeCacheFlushing on, or the compilers stop for good.",
         .limit = 0.1},
    [EFFECT_NO_C2] =
        {.id = "optimiser-off",
         .message =
             "{flag} keeps the optimising compiler off, so hot code stays in C1's quick form",
         .advice =
             "Remove {flag} for a program that runs for more than a few seconds. Build tools and "
             "IDEs add it to start faster; look in JAVA_TOOL_OPTIONS too.",
         .limit = 0.25,
         .warm_up = 1},
    [EFFECT_LATE] = {.id = "compiler-held-back",
                     .message = "{flag} keeps hot code from being optimised",
                     .advice =
                         "Hot code runs for much longer before it is compiled. Remove the flag.",
                     .limit = 0.4,
                     .warm_up = 1},
    [EFFECT_WEAKENED] =
        {.id = "optimisation-off",
         .message = "{flag} takes one of its main optimisations from the compiler",
         .advice =
             "Remove the flag. C2 needs inlining, escape analysis and vectors for its best code.",
         .limit = 0.25},

    [VERDICT(TOO_LARGE)] =
        {CAUSE_TOO_LARGE, .message = "{place} is never compiled, because its method is too large",
         .advice =
             "Split the method into several of under 8,000 bytes each. If it is generated and "
             "cannot be split, run with -XX:-DontCompileHugeMethods."},
    [VERDICT(
        EXCLUDED)] = {.id = "method-excluded",
                      .message = "{place} is never compiled, because a flag bars its method",
                      .advice =
                          "Remove the flag, or change its pattern so that this method is compiled.",
                      .limit = 0.05},
    [VERDICT(GIVEN_UP)] =
        {.id = "method-given-up",
         .message = "{place} stays interpreted: the compilers have given up on its method",
         .advice =
             "Move the hot loop into a small method of its own, outside any switch "
             "expression or argument list. -XX:+PrintCompilation gives the compiler's reason.",
         .limit = 0.05},
    [VERDICT(
        C1_ONLY)] = {.id = "method-not-optimised",
                     .message = "{place} is never optimised: C2 has given up on its method",
                     .advice =
                         "The method is too complex for C2, or was recompiled too often. Split it. "
                         "-XX:+PrintCompilation gives C2's reason, after COMPILE SKIPPED.",
                     .limit = 0.1},

    [OBSTACLE(BYTECODE)] =
        {.id = "not-inlined",
         .message =
             "{place} pays for calls of a brief method that has too much bytecode to be inlined",
         .advice =
             "Move its rare paths, such as the making of error messages, into methods of their "
             "own. Once it is inlined, the objects that it takes and returns may need no "
             "allocation.",
         .limit = 0.2},
    [OBSTACLE(COMMAND)] =
        {.id = "inlining-barred",
         .message = "{place} pays for calls of a brief method that a flag keeps from being inlined",
         .advice = "Remove the flag, or change its pattern so that this method is inlined.",
         .limit = 0.2},
    [OBSTACLE(DEPTH)] =
        {.id = "inlining-too-deep",
         .message =
             "{place} pays for calls of a brief method that is nested too deep to be inlined",
         .advice = "Take some layers out from between the hot loop and this call, or raise "
                   "-XX:MaxInlineLevel.",
         .limit = 0.2},

    [CAUSE_STORM] = {.id = "exit-storm",
                     .message = "{place} keeps leaving compiled code through an uncommon trap",
                     .advice =
                         "Each trap costs microseconds, so test for the case beforehand. "
                         "-XX:-OmitStackTraceInFastThrow makes a trap of every exception that "
                         "the JVM itself throws, so remove it if it is set."},
    [CAUSE_EXCEPTIONS] = {CAUSE_THROWING,
                          .message = "{place} spends its time on throwing and catching exceptions",
                          .advice =
                              "Test for the case beforehand, or return a value rather than throw."},
    [CAUSE_MEGAMORPHIC] =
        {.id = "megamorphic-call",
         .message = "{place} pays for a call on objects of many classes, which is never inlined",
         .advice =
             "C2 inlines a call that meets at most two classes. Use fewer classes, give each a "
             "loop of its own, or test for the commonest with instanceof.",
         .warm_up = 2},
    [CAUSE_TYPE_CHECKS] =
        {.id = "slow-type-check",
         .message = "{place} checks for an interface, and keeps missing the class's cache",
         .advice =
             "A class remembers only the last interface that it was tested for. Test for a common "
             "class first with instanceof, or use JDK 23 or later, which has no such cache."},
    [CAUSE_LOCKING] =
        {.id = "contended-monitor",
         .message = "{place} spins for a lock that other threads keep taking",
         .advice =
             "Keep the common case out of the synchronized block, as with a ConcurrentHashMap or a "
             "copy that needs no lock, or give each thread its own object.",
         .limit = 0.2},
    [CAUSE_COLLECTOR] =
        {CAUSE_COLLECTING, .blame = "symbol=" SYMBOL_ALLOCATION,
         .message = "The collector is busy: the heap is tight, or too much is allocated",
         .advice =
             "Raise -Xmx to at least twice the live data, allocate fewer objects that live long, "
             "and remove calls of System.gc()."},
    [CAUSE_NOT_OPTIMISED] =
        {.id = "not-optimised",
         .message =
             "{place} stays in the interpreter or in profiling code, while the compilers idle",
         .advice =
             "Look for a debugger or an agent that steps or traces methods, for a -XX flag that "
             "sets a threshold, and for code that is generated, run briefly and dropped.",
         .limit = 0.75,
         .warm_up = 2},
};

/* ---- Rules, for what is counted rather than sampled ---------------------------------------- */

/* These replace the viewer's rules, whose limits are ordinary warm-up for a JVM. */
static const jittop_rule rules[] = {
    {.id = "recompilation-loop",
     .table = TABLE_UNSTABLE,
     .message = "{place} is compiled again and again, because {function} keeps losing its code",
     .advice = "Its exits show which bet C2 keeps losing. If it has none, something that it "
               "depends on keeps changing, such as a MutableCallSite or a redefined class. Keep a "
               "value that changes in a field instead.",
     .measure = JITTOP_GROWTH,
     .flags = JITTOP_TOTAL,
     .limit = 10,
     .cost = "state=interpreted|compiled|compiler & tier!=C2 & cause!=code-cache-full",
     .min_share = 0.1},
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
     .cost = "state=compiler & cause!=code-cache-full",
     .min_share = 0.1},
};

/* A trap takes four records, so the limit is reached by eight readings of a log that it fills. */
void hotspot_find_storms_in_log(unsigned log_length)
{
    jittop_add_rule(&(jittop_rule){
        .id = rows[CAUSE_STORM].id,
        .table = TABLE_TRAPS,
        .by = "function",
        .message = "{place} keeps leaving compiled code: its {reason} traps fill the JVM's log",
        .advice = "{reason.help} Remove -XX:-OmitStackTraceInFastThrow if it is set.",
        .measure = JITTOP_GROWTH,
        .limit = 2.0 * log_length,
        .window = 5});
}

static void declare_flag_rule(enum effect effect)
{
    char *where = xasprintf("effect=%s", hotspot_effect_names(effect));
    jittop_add_rule(&(jittop_rule){.id = rows[effect].id,
                                   .table = TABLE_LIMITS,
                                   .where = where,
                                   .message = rows[effect].message,
                                   .advice = rows[effect].advice,
                                   .measure = JITTOP_VALUE,
                                   .limit = 1,
                                   .warm_up = rows[effect].warm_up});
    free(where);
}

static char *with_flag(const char *text, const char *flag)
{
    const char *blank = strstr(text, "{flag}");
    return blank ? xasprintf("%.*s%s%s", (int)(blank - text), text, flag, blank + strlen("{flag}"))
                 : xstrdup(text);
}

/* ---- Classifying --------------------------------------------------------------------------- */

void hotspot_causes_open(struct jvm_causes *causes, bool is_sampling)
{
    memcpy(causes->rows, rows, sizeof rows);
    for (size_t effect = 0; effect < EFFECTS; effect++) {
        const char *flag = causes->limits->flags[effect];
        struct cause *row = &causes->rows[effect];
        row->message = causes->texts[2 * effect] = with_flag(row->message, flag);
        row->advice = causes->texts[2 * effect + 1] = with_flag(row->advice, flag);
        if (!is_sampling)
            declare_flag_rule((enum effect)effect);
    }
    DECLARE_RULES(rules);
}

void hotspot_causes_close(struct jvm_causes *causes)
{
    for (size_t i = 0; i < COUNT_OF(causes->texts); i++)
        free(causes->texts[i]);
}

/* A slow call or type check has samples that prove it: in a dispatch stub, in the callee, or in the
 * search of a class's interfaces. They mark its point, and for a while the instructions at that
 * point have the same cause. */
static enum cause_kind mark(const struct jvm_causes *causes, struct step *point,
                            enum cause_kind kind)
{
    const struct jvm *jvm = &causes->index->jvm;
    if (point && !point->trouble)
        point->trouble = store_allocate(jvm->store, 1, sizeof *point->trouble);
    if (point && point->trouble) {
        point->trouble->cause = (int)kind;
        point->trouble->seen_at = jvm->now;
    }
    return kind;
}

static enum cause_kind mark_on(const struct jvm_causes *causes, const struct step *point)
{
    const struct trouble *trouble = point ? point->trouble : NULL;
    return trouble && causes->index->jvm.now - trouble->seen_at < NANOSECONDS_PER_SECOND
               ? (enum cause_kind)trouble->cause
               : CAUSE_KINDS;
}

/* The prologue of a callee is part of the call. */
static enum cause_kind why_at_mark(const struct jvm_causes *causes, const struct trail *trail)
{
    const struct step *step = trail->step;
    if (step->is_in_prologue && mark_on(causes, trail->caller) == CAUSE_MEGAMORPHIC)
        return CAUSE_MEGAMORPHIC;
    if (!step->is_exact && !step->tests_cache)
        return CAUSE_KINDS;
    enum cause_kind kind = mark_on(causes, hotspot_point_of(causes->index, step));
    return (kind == CAUSE_TYPE_CHECKS) == step->tests_cache ? kind : CAUSE_KINDS;
}

/* The obstacle must be the only one: C2's code calls the method directly, and its code is small. */
static enum cause_kind why_not_inlined(const struct jvm_causes *causes, const struct trail *trail)
{
    struct step *site = trail->caller;
    if (!site || site->blob.level != LEVEL_C2 ||

        size_of(trail->step->blob.code) > causes->limits->most_inlined.code)
        return CAUSE_KINDS;
    struct call call = {.site = site, .callee = trail->owner, .entry = trail->step};
    enum obstacle obstacle = hotspot_obstacle(causes->limits, call);
    if (obstacle > OBSTACLE_DEPTH || !hotspot_survey(causes->index, trail->step).is_brief ||
        hotspot_is_virtual_call(causes->index->jvm.target, site->point))
        return CAUSE_KINDS;
    return mark(causes, site, (enum cause_kind)(CAUSE_OF_OBSTACLES + (int)obstacle));
}

/* Says why code is not C2's. Compilers that have work waiting will come to it, however slowly. */
static enum cause_kind why_unoptimised(const struct jvm_causes *causes, const struct trail *trail)
{
    const struct limits *limits = causes->limits;
    uint32_t level = trail->step ? trail->step->blob.level : 0;
    if (limits->is_in_force[EFFECT_NO_COMPILER])
        return (enum cause_kind)EFFECT_NO_COMPILER;
    enum verdict verdict = hotspot_limits_examine(limits, trail->owner);
    if (limits->is_in_force[EFFECT_CACHE_FULL] && verdict > VERDICT_EXCLUDED)
        return (enum cause_kind)EFFECT_CACHE_FULL;
    if (limits->is_in_force[EFFECT_NO_C2] && level)
        return (enum cause_kind)EFFECT_NO_C2;
    if (verdict != VERDICTS)
        return (enum cause_kind)(CAUSE_OF_VERDICTS + (int)verdict);
    if (level == LEVEL_C1 || hotspot_is_queued(&causes->index->jvm, trail->owner) ||
        !hotspot_queues_are_empty(causes->counters))
        return CAUSE_KINDS;
    return limits->is_in_force[EFFECT_LATE] ? (enum cause_kind)EFFECT_LATE : CAUSE_NOT_OPTIMISED;
}

static enum cause_kind why_in_helper(const struct jvm_causes *causes, const struct stack *stack,
                                     const struct trail *trail)
{
    struct step *step = trail->step;
    bool is_trap = is_symbol(trail->stub, SYMBOL_TRAP);
    if ((is_trap && !causes->traps->has_source) ||
        ((is_trap || !step) && hotspot_storm_in(causes->traps, trail->place.method)))
        return CAUSE_STORM;
    if (trail->makes_exception || is_symbol(trail->stub, SYMBOL_EXCEPTION))
        return CAUSE_EXCEPTIONS;
    if (is_symbol(trail->stub, SYMBOL_LOCKING) && stack->native.count)
        return CAUSE_LOCKING;
    if (is_symbol(trail->stub, SYMBOL_TYPE_CHECK) && causes->limits->has_type_cache &&
        !(step && step->tests_cache))
        return mark(causes, hotspot_point_of(causes->index, step), CAUSE_TYPE_CHECKS);
    if (is_symbol(trail->stub, SYMBOL_MEGAMORPHIC) && step && step->blob.level == LEVEL_C2)
        return mark(causes, step, CAUSE_MEGAMORPHIC);
    return step && stack->state == CPU_COMPILED ? why_at_mark(causes, trail) : CAUSE_KINDS;
}

static enum cause_kind why(const struct jvm_causes *causes, const struct stack *stack,
                           const struct trail *trail)
{
    const bool *is_in_force = causes->limits->is_in_force;
    if (stack->state == CPU_GC)
        return CAUSE_COLLECTOR;
    if (stack->state == CPU_COMPILER && is_in_force[EFFECT_CACHE_FULL])
        return (enum cause_kind)EFFECT_CACHE_FULL;
    if (!trail->owner)
        return CAUSE_KINDS;
    enum cause_kind kind = why_in_helper(causes, stack, trail);
    /* C1 calls the runtime for much that C2 does in line, such as dividing longs. */
    if (kind != CAUSE_KINDS || stack->frames[0].function->is_builtin ||
        (stack->state == CPU_RUNTIME && !trail->step))
        return kind;
    if (!trail->step || trail->step->blob.level != LEVEL_C2)
        return why_unoptimised(causes, trail);
    if (is_in_force[EFFECT_WEAKENED])
        return (enum cause_kind)EFFECT_WEAKENED;
    return why_not_inlined(causes, trail);
}

const struct cause *hotspot_classify(struct jvm_causes *causes, const struct stack *stack,
                                     const struct trail *trail)
{
    enum cause_kind kind = why(causes, stack, trail);
    return kind < CAUSE_KINDS ? &causes->rows[kind] : NULL;
}
