#include "jit.h"
#include "rules.h"

#include <string.h>

/* Ruby's naming habits, which also place the keys of later releases. */
static const struct key_pattern patterns[] = {
    {.pattern = "all_stats", .as = AS_NOTHING},
    {.pattern = "cfunc_calls", .as = AS_NOTHING},
    {.pattern = "iseq_calls", .as = AS_NOTHING},
    {.pattern = "compile_hir_*_time_ns", .as = AS_TIMER, .place = "compile_hir"},
    {.pattern = "compile_*_time_ns", .as = AS_TIMER, .place = "compile"},
    {.pattern = "*_time_ns", .as = AS_TIMER},
    {.pattern = "*_ns", .as = AS_NANOSECONDS},
    {.pattern = "*_size", .as = AS_BYTES},
    {.pattern = "*_bytes", .as = AS_BYTES},
    {.pattern = "live_*", .as = AS_GAUGE},
    {.pattern = "max_*", .as = AS_PEAK},
    {.pattern = "traced_event_kinds", .as = AS_GAUGE},
    {.pattern = "*", .as = AS_COUNTER},
    {0},
};

static const struct row_help help[] = {
    {"counters", "side_exit_count",
     "Times that compiled code left to the interpreter, with those in jittop_exit_count.",
     JITTOP_COUNT},
    {"counters", "jittop_exit_count",
     "Side exits that jittop's own samples caused. The exits and their reasons leave them out.",
     JITTOP_COUNT},
    {"counters", "compiled_iseq_count", "Methods and blocks compiled.", JITTOP_COUNT},
    {"counters", "total_mem_bytes",
     "Machine code plus the JIT's own data. Compiling stops at the JIT's limit.", JITTOP_BYTES},
    {"counters", "exhausted_mem_bytes",
     "What the JIT had when its memory ran out; 0 if that never happened.", JITTOP_BYTES},
    {"counters", "traced_event_kinds",
     "Kinds of event (line, call...) ever traced. Each slows compiled code for good.",
     JITTOP_COUNT},
    {"timers", "compile", "Time in the JIT compiler (compile_time_ns). The program waits for it.",
     JITTOP_NANOSECONDS},
    {"exit_reasons", NULL, "Why compiled code left to the interpreter.", JITTOP_COUNT},
    {"fallback_reasons", NULL, "Why compiled code took a slow, generic path, without leaving.",
     JITTOP_COUNT},
    {"exit_locations", NULL, "Only the sampled exits. Line 12+ means the method that starts there.",
     JITTOP_COUNT},
    {"exits", "once",
     "A regexp with the flag o is at fault: build it once, and keep it in a constant.",
     JITTOP_COUNT},
    {"exits", "defineclass",
     "A class body, or class << object, is at fault: move it out of the method.", JITTOP_COUNT},
    {"exits", "definemethod", "A def is at fault: move it out of the method.", JITTOP_COUNT},
    {"exits", "definesmethod", "A def on one object is at fault: define the method in its class.",
     JITTOP_COUNT},
    {"exits", "setblockparam",
     "Assigning to the &block parameter is at fault: use another variable.", JITTOP_COUNT},
    {"exits", "getblockparam", "Using &block as a value is at fault: call it with yield.",
     JITTOP_COUNT},
    {"exits", "setconstant", KEEP_IN_A_VARIABLE, JITTOP_COUNT},
    {"exits", "setspecial",
     "A flip-flop (a range as a condition) is at fault: keep its state in a variable.",
     JITTOP_COUNT},
    {"exits", "checkmatch",
     "A when with a splat, or a pattern, is at fault: compare with if instead.", JITTOP_COUNT},
    {"exits", "invokeblock", "A yield is at fault. Ruby 3.3 compiles it.", JITTOP_COUNT},
    {"exits", "throw", "A break or return in a block is at fault. Ruby 3.3 compiles it.",
     JITTOP_COUNT},
    {"exits", "concatarray", "A splat is at fault. Ruby 3.3 compiles it.", JITTOP_COUNT},
    {"exits", "intern", "A symbol with interpolation is at fault. Ruby 3.3 compiles it.",
     JITTOP_COUNT},
    {"exits", "opt_succ", "A call of succ is at fault: add 1 instead.", JITTOP_COUNT},
    {"exits", "opt_newarray_max", "[a, b].max is at fault: compare with if instead.", JITTOP_COUNT},
    {"exits", "opt_newarray_min", "[a, b].min is at fault: compare with if instead.", JITTOP_COUNT},
    {"exits", "opt_aref_with", "A literal String as a key is at fault: use a Symbol or a constant.",
     JITTOP_COUNT},
    {"exits", "opt_aset_with", "A literal String as a key is at fault: use a Symbol or a constant.",
     JITTOP_COUNT},
    {0},
};

static const jittop_rule rules[] = {
    {.id = "tracepoint",
     .table = "counters",
     .row = "traced_event_kinds",
     .measure = JITTOP_VALUE,
     .limit = 1,
     .cost = "tier=interpreter",
     .hides = INTERPRETING_RULES,
     .message = "A TracePoint has ruined compiled code (kinds of event traced: {value})",
     .advice = "Disabling it does not bring the code back. Remove the TracePoint, debugger or "
               "coverage tool, or pass target: to TracePoint#enable, and restart."},
    {.id = "invalidations",
     .table = "invalidations",
     .where = "name=method_lookup|constant_state_bump|no_singleton_class",
     .measure = JITTOP_GROWTH,
     .limit = 1000,
     .window = 5,
     .cost = "state=compiler|interpreted|kernel & "
             "cause!=changing-constant|defining-methods|open-struct",
     .min_share = 0.15,
     .blame = "symbol=" IN_CONSTANTS "|" IN_DEFINITIONS,
     .hides = INTERPRETING_RULES "|*compiling",
     .message = "{place} keeps invalidating compiled code: {value} blocks in {window}",
     .advice = "{name.help} Define methods and constants once, at boot, and keep what changes in "
               "variables."},
    {.id = "failing-guard",
     .table = "exit_reasons",
     .where = "name=opt_plus_overflow|opt_mult_overflow|fixnum_add_overflow|fixnum_mult_overflow|"
              "guard_send_not_fixnums|guard_send_klass_megamorphic|?etivar_megamorphic",
     .measure = JITTOP_GROWTH,
     .limit = 50000,
     .window = 5,
     .blame = IN_OWN_INTERPRETED_CODE,
     .hides = "side-exit|exit-storm",
     .message = "{place} is interpreted after {value} exits from compiled code in {window}",
     .advice = "{name.help}"},
    {0},
};

const struct jit ruby_any_jit = {.patterns = patterns, .help = help, .rules = rules};

const char *ruby_opcode_help(const char *opcode)
{
    const struct row_help *row = help;
    while (row->table && !(row->name && strcmp(row->name, opcode) == 0))
        row++;
    return row->text;
}
