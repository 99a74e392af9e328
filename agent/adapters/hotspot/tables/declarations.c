#include "declarations.h"

#include "agent/adapters/common/declare.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const jittop_table tables[] = {
    {.name = TABLE_METHODS,
     .labels = {"function", "tier", "file", "line"},
     .values = {{"bytes", JITTOP_BYTES, JITTOP_GAUGE}, {"versions", JITTOP_COUNT, JITTOP_GAUGE}}},
    {.name = TABLE_HEAPS,
     .labels = {"heap"},
     .values = {{"used", JITTOP_BYTES, JITTOP_GAUGE},
                {"limit", JITTOP_BYTES, JITTOP_GAUGE},
                {"times_full", JITTOP_COUNT, 0}}},
    {.name = TABLE_TRAPS,
     .labels = {"function", "reason", "action", "file", "line"},
     .values = {{"count", JITTOP_COUNT, 0}}},
    {.name = TABLE_TRAP_TOTALS,
     .labels = {"reason"},
     .values = {{"since_attaching", JITTOP_COUNT, 0},
                {"before_attaching", JITTOP_COUNT, JITTOP_GAUGE}}},
    {.name = TABLE_REFUSED,
     .labels = {"function", "reason", "flag", "file", "line"},
     .values = {{"bytecode_bytes", JITTOP_COUNT, JITTOP_GAUGE}},
     .flags = JITTOP_NO_TOTAL},
    {.name = TABLE_UNSTABLE,
     .labels = {"function", "file", "line"},
     .values = {{"count", JITTOP_COUNT, 0}}},
    {.name = TABLE_LIMITS,
     .labels = {"flag", "effect"},
     .values = {{"in_force", JITTOP_COUNT, JITTOP_GAUGE}},
     .flags = JITTOP_NO_TOTAL},
};

static const struct help table_help[] = {
    {"code", "Instructions made since the JVM started, by tier. Live ones are in the code cache."},
    {"exits", "Uncommon traps since attaching: C2's code lost a bet, and the interpreter went on."},
    {"jittop.recompilations", "How often a method got new code in its last tier since attaching."},
    {TABLE_METHODS, "The code that each method has in the cache, with versions that were retired."},
    {TABLE_HEAPS,
     "The parts of the code cache. -XX:ReservedCodeCacheSize is the sum of the limits."},
    {TABLE_TRAPS, "The exits by the innermost line of own code that was compiled with them."},
    {TABLE_TRAP_TOTALS, "The counts of traps by reason, since attaching and from before."},
    {TABLE_REFUSED, "Methods that were found running, and that a compiler will not take."},
    {TABLE_UNSTABLE, "The recompilations of each of the program's methods after its tenth."},
    {TABLE_LIMITS, "Flags that hold the compilers back."},
};

static const struct help profiles[] = {
    {"C1",
     "Tier 1: quick code without profiling, for trivial methods or when C2 is not to be had."},
    {"C1 counting", "Tier 2: quick code that only counts calls, used while C2's queue is long."},
    {"C1 profiling", "Tier 3: quick code that records types and branches for C2, and is slow."},
    {"C2", "Tier 4: fully optimised code, which bets on what the profile has shown."},
    {"C1 OSR", "C1's code for entering a loop that is already running."},
    {"C2 OSR", "C2's code for entering a loop that is already running."},
    {"native wrapper", "Code that calls a native method, or links a method handle."},
    {"adapter", "Code that moves arguments between interpreted and compiled methods."},
    {"stub", "Routines that all code shares: intrinsics, dispatch, and calls into the VM."},
    {"interpreter", "The interpreter, which the JVM generates when it starts."},
    {PROFILE_UNSEEN, "Methods that were compiled and freed before jittop saw them."},
};

/* Findings quote these after a colon, so each says what happened and then what helps. */
static const struct help reasons[] = {
    {"null_check", "A reference was null. Test for null rather than catch the exception."},
    {"null_assert", "A value that had always been null was not."},
    {"range_check", "An index was out of bounds. Test the index rather than catch the exception."},
    {"div0_check", "An integer was divided by zero. Test the divisor rather than catch."},
    {"class_check", "An object had another class than expected. Use instanceof before a cast, or "
                    "give each class a call of its own."},
    {"array_check", "An array was given an element of a class that it cannot hold."},
    {"bimorphic", "A call that had met two classes met a third."},
    {"intrinsic", "A built-in such as Math.addExact or System.arraycopy met a case that it leaves "
                  "to Java, often one that throws. Test its arguments first."},
    {"unstable_if", "A branch went a way that it had never gone. This is usual in warm-up."},
    {"unstable_fused_if", "One of two merged tests went a way that it had never gone."},
    {"unloaded", "A class was not loaded yet when the code was compiled."},
    {"uninitialized",
     "A class was not initialised yet. Move long work out of static initialisers."},
    {"initialized", "A class finished its initialisation."},
    {"unreached", "The code had never run when the method was compiled."},
    {"unhandled", "C2 leaves this operation to the interpreter."},
    {"constraint", "An assumption of the runtime no longer held."},
    {"predicate", "A check that was moved out of a loop failed."},
    {"profile_predicate", "A check that was moved out of a loop on the profile's word failed."},
    {"loop_limit_check", "A loop's limit was so near the largest int that it might overflow."},
    {"auto_vectorization_check", "A vectorised loop met memory that overlaps or is not aligned."},
    {"speculate_class_check", "An object had another class than a caller's profile suggested."},
    {"speculate_null_check", "A value was null although a caller's profile suggested otherwise."},
    {"speculate_null_assert", "A value was not null although a caller's profile suggested so."},
    {"receiver_constraint", "The receiver of an interface call did not implement the interface."},
};

static const struct help actions[] = {
    {"none", "The code is kept, so the trap is taken again each time."},
    {"maybe_recompile", "The code is kept, unless the trap has been taken often."},
    {"reinterpret", "The code is retired, and the method is profiled again before it is compiled."},
    {"make_not_entrant", "The code is retired, and the method is soon compiled again."},
    {"make_not_compilable", "The code is retired, and C2 will not take the method again."},
};

static const struct help refusals[] = {
    {REASON_TOO_LARGE, "It has over 8,000 bytes of bytecode."},
    {REASON_EXCLUDED, "The compilers refuse it, and a flag tells them to refuse some methods."},
    {REASON_GIVEN_UP, "Both compilers failed on it, or it was recompiled too often."},
    {REASON_NO_OSR, "No compiler can enter its loop while that is running."},
    {REASON_C1_ONLY, "C2 refuses it, so it stays in C1's code."},
};

static const struct help effects[] = {
    {FLAG_NO_COMPILER, "Everything is interpreted."},
    {FLAG_NO_C2, "Hot code stays in C1's quick, unoptimised form."},
    {FLAG_NO_INLINING, "Calls stay calls, and little can be optimised across them."},
    {FLAG_NO_ESCAPE_ANALYSIS, "Objects that never leave a method are allocated all the same."},
    {FLAG_NO_VECTORS, "Loops over arrays handle one element at a time."},
    {FLAG_NO_OSR, "A loop that is running stays in the code that it began in."},
    {FLAG_LATE, "Methods run for much longer before they are compiled."},
    {FLAG_CACHE_FULL, "The code cache has run out of room, which stops the compilers."},
};

static const struct help counters[] = {
    {"compilations", "Methods compiled since the JVM started, in any tier."},
    {"osr_compilations", "Compilations for entering a loop that was already running."},
    {"bailouts", "Compilations that a compiler gave up."},
    {"outdated_compilations", "Compilations dropped because an assumption failed meanwhile."},
    {"c1_queue", "Methods that wait for C1."},
    {"c2_queue", "Methods that wait for C2. A queue that stays long delays full speed."},
    {"classes_loaded", "Classes loaded, but for those of the shared archive."},
    {"classes_unloaded", "Classes unloaded. Their compiled code goes with them."},
};

void hotspot_declare_tables(void)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        jittop_add_table(&tables[i]);
    for (size_t i = 0; i < COUNT_OF(table_help); i++)
        jittop_describe(table_help[i].name, NULL, JITTOP_COUNT, table_help[i].text);
    jittop_describe("timers", "compile", JITTOP_NANOSECONDS,
                    "Elapsed time of all compilations, also while a compiler waited for a CPU.");
    DECLARE_HELP("code", profiles);
    DECLARE_HELP("exits", reasons);
    DECLARE_HELP("exits", actions);
    DECLARE_HELP(TABLE_TRAPS, reasons);
    DECLARE_HELP(TABLE_TRAPS, actions);
    DECLARE_HELP(TABLE_TRAP_TOTALS, reasons);
    DECLARE_HELP(TABLE_REFUSED, refusals);
    DECLARE_HELP(TABLE_LIMITS, effects);
    DECLARE_HELP("counters", counters);
}

const char *hotspot_reason_help(const char *reason)
{
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (strcmp(reasons[i].name, reason) == 0)
            return reasons[i].text;
    return NULL;
}

const char *hotspot_line_label(char label[LINE_LABEL_SIZE], uint32_t line)
{
    snprintf(label, LINE_LABEL_SIZE, "%.0" PRIu32, line);
    return line ? label : NULL;
}
