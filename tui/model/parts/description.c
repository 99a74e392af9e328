#include "tui/model/parts/description.h"

#include <string.h>

#define COLUMNS(...) ((const struct column_description[]){__VA_ARGS__, {0}})
#define METRICS(...) ((const struct metric[COLUMN_LIMIT]){__VA_ARGS__})

/* clang-format off */
#define RATE(heading) {FIELD_RATE, heading, 3, WITH_RATES}
#define SHARE(heading, priority) {FIELD_SHARE, heading, priority, 0}, {FIELD_BAR, "", 13, 0}
#define COUNTS(heading) \
    {FIELD_VALUE, heading, 0, 0}, RATE("rate"), {FIELD_AVERAGE_RATE, "avg rate", 7, WITH_DETAILS}
/* clang-format on */

#define FUNCTION (LABEL(CPU_FUNCTION) | LABEL(CPU_FILE))
#define CPU_PLACE (LABEL(CPU_FILE) | LABEL(CPU_LINE))
#define EXIT_PLACE (LABEL(EXIT_FILE) | LABEL(EXIT_LINE))

enum { OWN_RANK = 7 };

static const struct metric tally_metrics[] = {
    {"tally_total", "A row of one of the VM's own tables."},
    {"tally_bytes_total", "A row of one of the VM's own tables, in bytes."},
    {"tally_seconds_total", "A row of one of the VM's own tables, in time."},
    {"tally_level", "A row of a histogram or ranking."},
    {"tally_level_bytes", "A row of a histogram or ranking, in bytes."},
    {"tally_level_seconds", "A row of a histogram or ranking, in time."},
};

static const struct metric cell_metrics[] = {
    {"table_total", "A counter in a table with several columns."},
    {"table_bytes_total", "A counter in a table with several columns, in bytes."},
    {"table_seconds_total", "A counter in a table with several columns, in time."},
    {"table_level", "A gauge or peak in a table with several columns."},
    {"table_level_bytes", "A gauge or peak in a table with several columns, in bytes."},
    {"table_level_seconds", "A gauge or peak in a table with several columns, in time."},
};

const struct description builtin_descriptions[BUILTINS] =
    {
        [TABLE_CPU] =
            {
                .title = "cpu",
                .help = "Where the CPU time went while it was watched, estimated from samples.",
                .if_empty = "No CPU time has been sampled yet.",
                .row_heading = "state",
                .traits = TRAIT_ADDS_UP | TRAIT_HEADLINE | TRAIT_SAMPLED | TRAIT_CPU_TIME,
                .rank = 0,
                .columns = COLUMNS({FIELD_SHARE, "cpu", 0, 0}, {FIELD_BAR, "", 13, WITH_DETAILS},
                                   {FIELD_PORTION, "not compiled", 1, 0},
                                   {FIELD_COMPANION, "exits/s", 7, WITH_RATES},
                                   {FIELD_VALUE, "time", 9, WITH_DETAILS},
                                   {FIELD_RATE, "now", 8, WITH_RATES | WITH_DETAILS}),
                .label_priorities = {[CPU_STATE] = 1,
                                     [CPU_TIER] = 5,
                                     [CPU_FUNCTION] = 3,
                                     [CPU_FILE] = 2,
                                     [CPU_LINE] = 2,
                                     [CPU_SYMBOL] = 0,
                                     [CPU_OPCODE] = 4},
                .groupings = {FUNCTION, CPU_PLACE, LABEL(CPU_STATE) | LABEL(CPU_TIER),
                              LABEL(CPU_SYMBOL), LABEL(CPU_OPCODE)},
                .drill_path = {FUNCTION, CPU_PLACE},
                .fallback = LABEL(CPU_STATE),
                .what = LABEL(CPU_FUNCTION) | LABEL(CPU_SYMBOL),
                .where = LABEL(CPU_FILE),
                .why = LABEL(CPU_STATE),
                .portion_label = CPU_STATE,
                .portion_text = "interpreted",
                .companion = {TABLE_EXITS, CPU_FUNCTION, EXIT_FUNCTION, .is_rate = true},
                .metrics = METRICS(
                    {"cpu_seconds_total", "CPU time that was sampled, by what it was spent in."}),
                .metric_labels = {"state"},
            },
        [TABLE_CODE] =
            {
                .title = "code",
                .help = "Machine code that the JIT has generated, by what it is for.",
                .if_empty = "No machine code has been reported yet.",
                .row_heading = "profile",
                .traits = TRAIT_ADDS_UP | TRAIT_ESSENTIAL | TRAIT_HEADLINE | TRAIT_GATED |
                          TRAIT_INHERITED | TRAIT_PLOTS_GROWTH | TRAIT_LISTS_ZEROS | TRAIT_CHARTED,
                .rank = 1,
                .columns =
                    COLUMNS({FIELD_UNSCALED, "bytes", 9, WITH_DETAILS}, {FIELD_VALUE, "size", 0, 0},
                            {FIELD_VALUE + CODE_COUNT, "count", 2, 0}, {FIELD_AVERAGE, "avg", 4, 0},
                            {FIELD_VALUE + CODE_LIVE, "live", 5, 0}, SHARE("share", 6),
                            RATE("growth")),
                .level_value = CODE_LIVE,
                .metrics = METRICS({"code_bytes_total", "Machine code generated."},
                                   {"code_allocations_total", "Pieces of machine code generated."},
                                   {"code_live_bytes", "Machine code in use."}),
                .metric_labels = {"profile"},
            },
        [TABLE_EXITS] =
            {
                .title = "exits",
                .help = "How often compiled code gave up and returned to a slower tier.",
                .if_empty = "No exits have been reported yet.",
                .row_heading = "exiting opcode",
                .traits =
                    TRAIT_ADDS_UP | TRAIT_ESSENTIAL | TRAIT_HEADLINE | TRAIT_GATED | TRAIT_CHARTED,
                .rank = 2,
                .columns = COLUMNS({FIELD_VALUE, "exits", 0, 0}, RATE("rate"),
                                   {FIELD_AVERAGE_RATE, "avg rate", 14, WITH_DETAILS},
                                   SHARE("share", 4), {FIELD_MEMBERS, "sites", 8, WITH_DETAILS},
                                   {FIELD_COMPANION, "recompiled", 2, 0}),
                .label_priorities = {[EXIT_OPCODE] = 1,
                                     [EXIT_REASON] = 2,
                                     [EXIT_ORIGIN] = 9,
                                     [EXIT_FUNCTION] = 6,
                                     [EXIT_TIER] = 7,
                                     [EXIT_BYTECODE] = 5,
                                     [EXIT_ID] = 8,
                                     [EXIT_ADDRESS] = 10,
                                     [EXIT_WATCHPOINT] = 11,
                                     [EXIT_FILE] = 0,
                                     [EXIT_LINE] = 0,
                                     [EXIT_ACTION] = 7},
                .unstable = LABEL(EXIT_ID) | LABEL(EXIT_ADDRESS),
                .groupings = {LABEL(EXIT_OPCODE), LABEL(EXIT_REASON),
                              LABEL(EXIT_FUNCTION) | LABEL(EXIT_FILE), EXIT_PLACE},
                .ordered_within = LABEL(EXIT_FUNCTION),
                .order_label = EXIT_BYTECODE,
                .what = LABEL(EXIT_OPCODE) | LABEL(EXIT_REASON),
                .where = LABEL(EXIT_ORIGIN) | LABEL(EXIT_FUNCTION) | LABEL(EXIT_FILE),
                .why = LABEL(EXIT_REASON),
                .companion = {TABLE_RECOMPILATIONS, EXIT_FUNCTION, 0, .adds_lines = true},
                .metrics = METRICS({"exits_total", "Exits from compiled code."}),
                .metric_labels = {"opcode", "reason", "origin", "function",
                                  "tier", [EXIT_FILE] = "file", [EXIT_LINE] = "line"},
            },
        [TABLE_RECOMPILATIONS] =
            {
                .title = "recompilations",
                .help = "How often each function was compiled again.",
                .row_heading = "function",
                .traits = TRAIT_ADDS_UP | TRAIT_BY_NAME | TRAIT_SHOWN_BESIDE,
                .rank = 3,
                .columns = COLUMNS(COUNTS("recompilations"), SHARE("share", 4)),
                .metrics =
                    METRICS({"recompilations_total", "Times that a function was compiled again."}),
                .metric_labels = {"function"},
            },
        [TABLE_OPCODES] =
            {
                .title = "opcodes",
                .help = "How often each opcode was executed.",
                .if_empty = "This VM does not count executions of opcodes. The Exits view has the "
                            "opcodes that exit.",
                .row_heading = "opcode",
                .traits = TRAIT_ADDS_UP | TRAIT_ESSENTIAL | TRAIT_CHARTED,
                .rank = 4,
                .columns = COLUMNS(COUNTS("executions"), SHARE("share", 4)),
                .metrics = METRICS({"opcode_executions_total", "Opcodes executed."}),
                .metric_labels = {"opcode"},
            },
        [TABLE_TIMERS] =
            {
                .title = "timers",
                .help = "Time in each phase. One that runs within another is not in the total.",
                .row_heading = "phase",
                .traits = TRAIT_ADDS_UP | TRAIT_BY_NAME | TRAIT_SHARE_OF_WALL,
                .rank = 5,
                .columns = COLUMNS({FIELD_VALUE, "time", 0, 0}, RATE("now"), SHARE("of wall", 4)),
                .metrics = METRICS({"phase_seconds_total", "Time in a phase."}),
                .metric_labels = {"phase"},
            },
        [TABLE_COUNTERS] =
            {
                .title = "counters",
                .help = "Counters, gauges, high-water marks and ratios that the VM keeps.",
                .if_empty = "This VM has reported no counters.",
                .row_heading = "counter",
                .traits = TRAIT_ESSENTIAL | TRAIT_BY_NAME | TRAIT_MIXED,
                .rank = 6,
                .columns = COLUMNS(COUNTS("value"), {FIELD_KIND, "kind", 13, WITH_DETAILS}),
                .metrics =
                    METRICS({"events_total", "A counter of the VM."},
                            {"event_bytes_total", "A counter of the VM, in bytes."},
                            {"event_seconds_total", "A counter of the VM, in time."},
                            {"level", "A gauge or high-water mark of the VM."},
                            {"level_bytes", "A gauge or high-water mark of the VM, in bytes."},
                            {"level_seconds", "A gauge or high-water mark of the VM, in time."}),
                .metric_choice = METRIC_BY_UNIT,
                .metric_labels = {"name"},
            },
        [TABLE_THREADS] =
            {
                .title = "threads",
                .help = "The CPU time of the threads of each name, while it was watched.",
                .row_heading = "thread",
                .traits = TRAIT_ADDS_UP | TRAIT_SAMPLED,
                .rank = OWN_RANK + 1,
                .columns = COLUMNS({FIELD_VALUE, "time", 0, 0}, RATE("now"), SHARE("share", 4)),
                .metrics =
                    METRICS({"thread_cpu_seconds_total", "CPU time of the threads of one name."}),
                .metric_labels = {"name"},
            },
        [TABLE_OVERFLOW] =
            {
                .title = "overflow",
                .help = "Counts of tables that could not be made: past 1,000, or out of memory.",
                .row_heading = "other tables",
                .traits = TRAIT_ADDS_UP,
                .rank = OWN_RANK + 2,
                .columns = COLUMNS(COUNTS("count"), SHARE("share", 4)),
                .metrics = tally_metrics,
                .metric_choice = METRIC_BY_UNIT,
                .metric_labels = {"key"},
                .metric_names_table = true,
            },
        [TABLE_PROCESS] =
            {
                .title = "process",
                .help = "What the kernel has counted for the whole process.",
                .row_heading = "process",
                .traits = TRAIT_BY_NAME | TRAIT_ALWAYS_FRESH | TRAIT_SORTS_BY_NAME,
                .rank = OWN_RANK + 3,
                .columns = COLUMNS(COUNTS("value")),
                .metrics =
                    METRICS([USAGE_USER_TIME] = {"process_user_cpu_seconds_total",
                                                 "CPU time in user mode."},
                            [USAGE_SYSTEM_TIME] = {"process_system_cpu_seconds_total",
                                                   "CPU time in the kernel."},
                            [USAGE_PEAK_MEMORY] = {"process_peak_memory_bytes",
                                                   "Highest resident size."},
                            [USAGE_RECLAIMS] = {"process_page_reclaims_total",
                                                "Page faults without I/O."},
                            [USAGE_FAULTS] = {"process_page_faults_total", "Page faults with I/O."},
                            [USAGE_VOLUNTARY] = {"process_voluntary_context_switches_total",
                                                 "Times that it waited."},
                            [USAGE_INVOLUNTARY] = {"process_involuntary_context_switches_total",
                                                   "Times that it was preempted."},
                            [USAGE_MEMORY] = {"process_resident_memory_bytes", "Resident size."}),
                .metric_choice = METRIC_BY_USAGE,
            },
};

static const struct description own_table = {
    .traits = TRAIT_ADDS_UP | TRAIT_HOSTS_UNIT | TRAIT_HOSTS_OWN,
    .rank = OWN_RANK,
    .columns = COLUMNS(COUNTS(NULL), SHARE("share", 4), {FIELD_MEMBERS, "rows", 8, WITH_DETAILS}),
    .metrics = tally_metrics,
    .metric_choice = METRIC_BY_UNIT,
    .metric_labels = {"key"},
    .metric_names_table = true,
};

int shape_label(const struct shape *shape, const char *name)
{
    for (int i = 0; i < COLUMN_LIMIT && shape->labels[i].name; i++)
        if (strcmp(shape->labels[i].name, name) == 0)
            return i;
    return NO_LABEL;
}

/* It is shown row by row at first. Each label groups it, and a place counts as one label. */
static void describe_labels(struct description *description, const struct shape *shape)
{
    int file = shape_label(shape, "file"),
        line = file == NO_LABEL ? NO_LABEL : shape_label(shape, "line");
    size_t count = shape_label_count(shape), groupings = 0;
    for (int i = 0; i < (int)count; i++) {
        description->label_priorities[i] = i == 0 || i == file ? 0 : i < 3 ? 1 : 4 + i;
        description->metric_labels[i] = shape->labels[i].name;
        if (shape->labels[i].type == LABEL_ADDRESS)
            description->unstable |= LABEL(i);
        if (count > 1 && i != line)
            description->groupings[groupings++] =
                LABEL(i) | (i == file && line != NO_LABEL ? LABEL(line) : 0);
    }
}

struct description describe_shape(const struct shape *shape)
{
    struct description description = own_table;
    description.title = description.row_heading = shape->name;
    enum kind kind = shape->values[0].kind;
    if (kind == KIND_RANKING || kind == KIND_PEAK)
        description.traits &= ~(unsigned)TRAIT_ADDS_UP;
    describe_labels(&description, shape);
    if (shape->labels[1].name || shape->values[1].name) {
        description.traits |= TRAIT_OWN_COLUMNS;
        description.metrics = cell_metrics;
    } else {
        description.traits |= shape->labels[0].type == LABEL_NUMBER ? TRAIT_SORTS_BY_NAME : 0;
        description.metric_labels[0] = own_table.metric_labels[0];
    }
    return description;
}

void describe_as_raw(struct description *description, enum profile_table which)
{
    static const struct metric none[COLUMN_LIMIT];
    description->traits |= TRAIT_RAW | (which == PROFILE_WAITS ? TRAIT_WAITING : 0);
    description->metrics = none;
    description->telling_value = which == PROFILE_STALLS ? STALLS_LONGEST : 0;
    description->clock_value = which == PROFILE_STALLS ? STALLS_AT : 0;
}
