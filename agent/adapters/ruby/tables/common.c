#include "jit.h"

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
    {0},
};

const struct jit ruby_any_jit = {.patterns = patterns, .help = help};
