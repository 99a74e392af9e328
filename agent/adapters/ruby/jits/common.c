#include "jit.h"

/* Ruby's naming habits, which also place the keys of later releases. */
static const struct key_pattern patterns[] = {
    {.pattern = "*_time_ns", .as = AS_TIMER, .shorten = true},
    {.pattern = "*_ns", .as = AS_NANOSECONDS},
    {.pattern = "*_size", .as = AS_BYTES},
    {.pattern = "*_bytes", .as = AS_BYTES},
    {.pattern = "live_*", .as = AS_GAUGE},
    {.pattern = "max_*", .as = AS_PEAK},
    {.pattern = "traced_event_kinds", .as = AS_GAUGE},
    {.pattern = "*", .as = AS_COUNTER},
    {0},
};

static const struct help help[] = {
    {"counters", "side_exit_count", "Times that compiled code gave up and left to the interpreter.",
     JITTOP_COUNT},
    {"counters", "compiled_iseq_count", "Methods and blocks compiled.", JITTOP_COUNT},
    {"counters", "total_mem_bytes",
     "Machine code plus the JIT's own data. Compiling stops at 128 MB by default.", JITTOP_BYTES},
    {"counters", "exhausted_mem_bytes",
     "What the JIT had when its memory ran out; 0 if that never happened.", JITTOP_BYTES},
    {"counters", "traced_event_kinds",
     "Kinds of event (line, call...) ever traced. Each slows compiled code for good.",
     JITTOP_COUNT},
    {"timers", "compile", "Time in the JIT compiler (compile_time_ns). The program waits for it.",
     JITTOP_NANOSECONDS},
    {"exits", "once", "A /.../o regexp or END block. Never compiled: put the regexp in a constant.",
     JITTOP_COUNT},
    {"exit_reasons", NULL, "Why compiled code left to the interpreter.", JITTOP_COUNT},
    {"fallback_reasons", NULL, "Why compiled code took a slow, generic path, without leaving.",
     JITTOP_COUNT},
    {"exit_locations", NULL, "Only the sampled exits. Line 12+ means the method that starts there.",
     JITTOP_COUNT},
    {0},
};

static const jittop_rule rules[] = {
    {
        .id = "tracepoint",
        .table = "counters",
        .row = "traced_event_kinds",
        .measure = JITTOP_VALUE,
        .limit = 1,
        .message = "A TracePoint has ruined compiled code (kinds of event traced: {value})",
        .advice = "Disabling it does not bring the code back. Remove the TracePoint, debugger or "
                  "coverage tool, or pass target: to TracePoint#enable, and restart.",
    },
    {0},
};

const struct jit jit_common = {.patterns = patterns, .help = help, .rules = rules};
