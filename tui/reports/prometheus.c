/* Prometheus's text format. A host's names go into labels, so metric names are all ours.
 * Values ignore resets, and series are chosen by age, so that counters never fall. */
#include "tui/reports/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SERIES_LIMIT = 1000, LABELS = 5 };

/* Those for counts, bytes and time stand in the order of `enum unit`. */
enum family_index {
    CODE_SIZE,
    CODE_PIECES,
    CODE_LIVE_SIZE,
    EXITS,
    RECOMPILATIONS,
    OPCODES,
    PHASES,
    EVENTS,
    EVENT_BYTES,
    EVENT_SECONDS,
    LEVEL,
    LEVEL_BYTES,
    LEVEL_SECONDS,
    TALLY,
    TALLY_BYTES,
    TALLY_SECONDS,
    TALLY_LEVEL,
    TALLY_LEVEL_BYTES,
    TALLY_LEVEL_SECONDS,
    FIRST_USAGE,
    FINDINGS = FIRST_USAGE + USAGES,
    INFO,
    FAMILIES
};

static const struct family {
    const char *name, *help;
    const char *labels[LABELS];
} families[FAMILIES] = {
    {"code_bytes_total", "Machine code generated.", {"profile"}},
    {"code_allocations_total", "Pieces of machine code generated.", {"profile"}},
    {"code_live_bytes", "Machine code in use.", {"profile"}},
    {"exits_total",
     "Exits from compiled code.",
     {"opcode", "reason", "origin", "function", "tier"}},
    {"recompilations_total", "Times that a function was compiled again.", {"function"}},
    {"opcode_executions_total", "Opcodes executed.", {"opcode"}},
    {"phase_seconds_total", "Time in a phase.", {"phase", "within"}},
    {"events_total", "A counter of the VM.", {"name"}},
    {"event_bytes_total", "A counter of the VM, in bytes.", {"name"}},
    {"event_seconds_total", "A counter of the VM, in time.", {"name"}},
    {"level", "A gauge or high-water mark of the VM.", {"name"}},
    {"level_bytes", "A gauge or high-water mark of the VM, in bytes.", {"name"}},
    {"level_seconds", "A gauge or high-water mark of the VM, in time.", {"name"}},
    {"tally_total", "A row of one of the VM's own tables.", {"key", "table"}},
    {"tally_bytes_total", "A row of one of the VM's own tables, in bytes.", {"key", "table"}},
    {"tally_seconds_total", "A row of one of the VM's own tables, in time.", {"key", "table"}},
    {"tally_level", "A row of a histogram or ranking.", {"key", "table"}},
    {"tally_level_bytes", "A row of a histogram or ranking, in bytes.", {"key", "table"}},
    {"tally_level_seconds", "A row of a histogram or ranking, in time.", {"key", "table"}},
    [FIRST_USAGE +
        USAGE_USER_TIME] = {"process_user_cpu_seconds_total", "CPU time in user mode.", {0}},
    [FIRST_USAGE +
        USAGE_SYSTEM_TIME] = {"process_system_cpu_seconds_total", "CPU time in the kernel.", {0}},
    [FIRST_USAGE +
        USAGE_PEAK_MEMORY] = {"process_peak_memory_bytes", "Highest resident size.", {0}},
    [FIRST_USAGE +
        USAGE_RECLAIMS] = {"process_page_reclaims_total", "Page faults without I/O.", {0}},
    [FIRST_USAGE + USAGE_FAULTS] = {"process_page_faults_total", "Page faults with I/O.", {0}},
    [FIRST_USAGE + USAGE_VOLUNTARY] = {"process_voluntary_context_switches_total",
                                       "Times that it waited.",
                                       {0}},
    [FIRST_USAGE + USAGE_INVOLUNTARY] = {"process_involuntary_context_switches_total",
                                         "Times that it was preempted.",
                                         {0}},
    [FIRST_USAGE + USAGE_MEMORY] = {"process_resident_memory_bytes", "Resident size.", {0}},
    [FINDINGS] = {"active_findings", "Findings of a rule that are active now.", {"id"}},
    [INFO] = {"process_info", "A process that has an agent.", {"name"}},
};

struct series {
    enum family_index family;
    const char *labels[LABELS];
    wide value;
};

/* One process's series. Labels lead through `paths`, one step each, to a series. */
struct gathering {
    VECTOR(struct series) series;
    struct map paths;
    size_t counts[FAMILIES];
};

static enum family_index family_of(const struct process *process, const struct table *table,
                                   const struct row *row, size_t column)
{
    enum unit unit = row_unit(process, table, row);
    unsigned variant = (unit == UNIT_PERCENT ? UNIT_COUNT : unit) +
                       (row->kind == KIND_COUNTER ? 0 : LEVEL - EVENTS);
    switch (table->index) {
    case TABLE_CODE:
        return row->kind != KIND_COUNTER ? CODE_LIVE_SIZE
               : column <= CODE_LIVE     ? (enum family_index)(CODE_SIZE + column)
                                         : FAMILIES;
    case TABLE_PROCESS:
        for (unsigned usage = 0; usage < USAGES; usage++)
            if (row == process_row(process, TABLE_PROCESS, usage_rows[usage].name))
                return FIRST_USAGE + usage;
        return FAMILIES;
    case TABLE_COUNTERS:
        return EVENTS + variant;
    case TABLE_EXITS:
        return EXITS;
    case TABLE_RECOMPILATIONS:
        return RECOMPILATIONS;
    case TABLE_OPCODES:
        return OPCODES;
    case TABLE_TIMERS:
        return PHASES;
    default:
        return TALLY + variant;
    }
}

/* NULL if the series is not there and may not be added. */
static struct series *follow(struct gathering *all, enum family_index family, const uint32_t *steps,
                             bool may_add)
{
    uint32_t node = family;
    for (size_t i = 0; i < LABELS; i++) {
        uint32_t next = map_get(&all->paths, node, steps[i]);
        if (next == NONE && !may_add)
            return NULL;
        if (next == NONE) {
            next = (uint32_t)(i + 1 < LABELS ? FAMILIES + all->paths.count : all->series.count);
            map_put(&all->paths, node, steps[i], next);
        }
        node = next;
    }
    if (node == all->series.count) {
        PUSH(all->series) = (struct series){.family = family};
        all->counts[family]++;
    }
    return &all->series.items[node];
}

static void gather_cell(struct gathering *all, const struct process *process, size_t index)
{
    const struct cell *cell = &process->cells.items[index];
    const struct table *table = process->tables.items[cell->table];
    const struct row *row = &table->rows.items[cell->row];
    size_t column = index - row->cell;
    if (cell->row >= table->row_count || !row_exists(process, table, row) ||
        !row_cell(process, table, row, column) || (column > 0 && table->index != TABLE_CODE))
        return;
    enum family_index family = family_of(process, table, row, column);
    if (family == FAMILIES)
        return;

    uint32_t steps[LABELS] = {0};
    for (size_t i = 0; i < LABELS && families[family].labels[i]; i++) {
        const char *label = row_label(process, row, i);
        steps[i] = label && *label ? row_label_id(row, i) : 0; /* to Prometheus, empty is absent */
    }
    uint32_t owner = family >= TALLY && family < FIRST_USAGE
                         ? texts_find(&process->texts, table->name)
                         : row->within;
    steps[1] = family == EXITS ? steps[1] : owner;
    uint32_t other = texts_find(&process->texts, "(other)");
    other = other ? other : NONE - 1;
    struct series *series = follow(all, family, steps, all->counts[family] < SERIES_LIMIT);
    if (!series) {
        memcpy(steps, (uint32_t[LABELS]){other, family == EXITS ? 0 : owner}, sizeof steps);
        series = follow(all, family, steps, true);
    }
    for (size_t i = 0; i < LABELS; i++)
        series->labels[i] = steps[i] == other ? "(other)" : texts_get(&process->texts, steps[i]);
    series->value += cell_lifetime(cell);
}

static void write_label(FILE *out, const char *name, const char *text)
{
    fprintf(out, ",%s=\"", name);
    for (const char *at = text; *at;) {
        bool is_newline = *at == '\n'; /* the one control that the format has an escape for */
        struct glyph glyph = text_next_glyph(&at, false);
        if (glyph.bytes[0] == '"' || (glyph.bytes[0] == '\\' && !is_newline))
            fputc('\\', out);
        fwrite(glyph.bytes, 1, glyph.size, out);
    }
    fputc('"', out);
}

static void write_series(FILE *out, const struct process *process, const struct series *series)
{
    const struct family *family = &families[series->family];
    fprintf(out, "jittop_%s{pid=\"%" PRIu64 "\"", family->name, process->pid);
    write_label(out, "vm", process->vm);
    for (size_t i = 0; i < LABELS && family->labels[i]; i++)
        if (series->labels[i])
            write_label(out, family->labels[i], series->labels[i]);
    if (strstr(family->name, "_seconds"))
        fprintf(out, "} %.9f\n", (double)series->value / (double)SECOND);
    else
        fprintf(out, "} %s\n", format_digits(series->value).text);
}

static void write_process(FILE *const *outs, const struct process *process)
{
    struct gathering all = {0};
    struct short_text name = process_name(process);
    for (size_t i = 0; i < process->cells.count; i++)
        gather_cell(&all, process, i);
    for (size_t rule = 0; rule < process->findings.rules.count; rule++) {
        struct series series = {FINDINGS, {process->findings.rules.items[rule].id}, 0};
        for (size_t i = 0; i < process->findings.episodes.count; i++)
            series.value += process->findings.episodes.items[i].rule == rule &&
                            !process->findings.episodes.items[i].ended;
        PUSH(all.series) = series;
    }
    PUSH(all.series) = (struct series){INFO, {name.text}, 1};
    for (size_t i = 0; i < all.series.count; i++)
        write_series(outs[all.series.items[i].family], process, &all.series.items[i]);
    free(all.series.items);
    map_free(&all.paths);
}

void prometheus_write(const struct session *session, FILE *out)
{
    /* A metric's series must stand together, whichever process they are of. */
    FILE *outs[FAMILIES];
    char *texts[FAMILIES];
    size_t sizes[FAMILIES];
    for (size_t i = 0; i < FAMILIES; i++)
        outs[i] = must(open_memstream(&texts[i], &sizes[i]));

    /* After an exec a pid has had two streams. The later one counts. */
    struct map latest = {0};
    for (uint32_t i = 0; i < session->processes.count; i++)
        if (session->processes.items[i]->sample_count > 0)
            map_put(&latest, (uint32_t)session->processes.items[i]->pid, 0, i);
    for (uint32_t i = 0; i < session->processes.count; i++)
        if (map_get(&latest, (uint32_t)session->processes.items[i]->pid, 0) == i)
            write_process(outs, session->processes.items[i]);
    map_free(&latest);

    for (size_t i = 0; i < FAMILIES; i++) {
        const char *name = families[i].name;
        fclose(outs[i]);
        if (sizes[i] > 0)
            fprintf(out, "# HELP jittop_%s %s\n# TYPE jittop_%s %s\n%s", name, families[i].help,
                    name, strstr(name, "_total") ? "counter" : "gauge", texts[i]);
        free(texts[i]);
    }
}
