#include "tui/reports/prometheus.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SERIES_LIMIT = 1000 };

/* A series is known by these numbers: its labels' texts follow the first four. */
enum {
    KEY_FAMILY,
    KEY_TABLE,
    KEY_VALUE,
    KEY_WITHIN,
    KEY_LABELS,
    KEY_LENGTH = KEY_LABELS + COLUMN_LIMIT
};

/* It stands for "(other)" in a process that has no such text. */
#define OTHER_TEXT (NONE - 1)

static const struct metric findings_metric = {"active_findings",
                                              "Findings of a rule that are active now."},
                           bound_metric = {"lower_bound", "A table whose counts miss some events."},
                           info_metric = {"process_info", "A process that is being watched."};

/* A metric's series must stand together, whichever process they are of, so each has a buffer. */
struct family {
    const struct metric *metric;
    FILE *out;
    char *text;
    size_t size;
    size_t series_count; /* of the present process */
};

typedef VECTOR(struct family *) family_list;

struct series {
    const struct table *table;
    wide value;
};

/* One process's series. */
struct gathering {
    const struct process *process;
    family_list *families;
    struct tuples keys;
    VECTOR(struct series) series;
    uint32_t other; /* the text "(other)" */
};

static uint32_t family_of(family_list *families, const struct metric *metric)
{
    for (uint32_t i = 0; i < families->count; i++)
        if (families->items[i]->metric == metric)
            return i;
    struct family *family = PUSH(*families) = xcalloc(1, sizeof *family);
    family->metric = metric;
    family->out = must(open_memstream(&family->text, &family->size));
    return (uint32_t)families->count - 1;
}

/* Returns the metric of a cell, or NULL if it is not exported. */
static const struct metric *metric_of(const struct process *process, const struct table *table,
                                      const struct row *row, size_t value)
{
    enum { UNITS_OF_A_KIND = 3 };
    const struct description *description = table->description;
    enum kind kind = process->cells.items[row->cell + value].kind;
    enum unit unit = value == 0 ? row_unit(process, table, row) : table_unit(process, table, value);
    size_t index = value == 0 && kind != KIND_COUNTER ? description->level_value : value;
    if (description->metric_choice != METRIC_BY_VALUE && value > 0 &&
        !table_has(table, TRAIT_OWN_COLUMNS))
        return NULL; /* a column that a newer agent has appended */
    if (description->metric_choice == METRIC_BY_UNIT)
        index = (unit == UNIT_PERCENT ? UNIT_COUNT : unit) +
                (kind == KIND_COUNTER ? 0 : UNITS_OF_A_KIND);
    if (description->metric_choice == METRIC_BY_USAGE)
        for (index = 0;
             index < USAGES && row != process_row(process, TABLE_PROCESS, usage_rows[index].name);)
            index++;
    return description->metrics[index].name ? &description->metrics[index] : NULL;
}

static void gather_cell(struct gathering *all, size_t index)
{
    const struct process *process = all->process;
    const struct cell *cell = &process->cells.items[index];
    const struct table *table = process->tables.items[cell->table];
    const struct row *row = &table->rows.items[cell->row];
    size_t value = index - row->cell;
    bool is_shown = cell->row < table->row_count && row_exists(process, table, row) &&
                    row_cell(process, table, row, value);
    const struct metric *metric = is_shown ? metric_of(process, table, row, value) : NULL;
    if (!metric)
        return;

    uint32_t key[KEY_LENGTH] = {
        family_of(all->families, metric),
        table->description->metric_names_table ? texts_find(&process->texts, table->shape.name) : 0,
        table_has(table, TRAIT_OWN_COLUMNS)
            ? texts_find(&process->texts, table->shape.values[value].name)
            : 0,
        row->within};
    for (size_t i = 0; i < row->label_count;
         i++) /* to Prometheus, an empty label is an absent one */
        if (table->description->metric_labels[i] && row->labels[i] && *row_label(process, row, i))
            key[KEY_LABELS + i] = row->labels[i];
    struct family *family = all->families->items[key[KEY_FAMILY]];
    if (family->series_count >= SERIES_LIMIT && tuples_find(&all->keys, key) == NONE) {
        memset(&key[KEY_LABELS], 0, COLUMN_LIMIT * sizeof *key);
        key[KEY_LABELS] = all->other;
    }
    uint32_t number = tuples_intern(&all->keys, key);
    if (number == all->series.count) {
        PUSH(all->series) = (struct series){.table = table};
        family->series_count++;
    }
    all->series.items[number].value += cell_lifetime(cell);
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

/* A host's label keeps its name if Prometheus allows it and it is none of ours. Any other is told
 * apart by its position, so that no two of a table's labels get one name. */
static struct short_text label_name(const char *name, size_t position)
{
    static const char taken[] =
        "pid|vm|table|value|within|job|instance|le|quantile|__*|label[0-9]*";
    struct short_text safe;
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    bool is_allowed = length > 0 && length < sizeof safe.text && !name[length] &&
                      !isdigit((unsigned char)*name) && !matches_any(taken, strlen(taken), name);
    int start = is_allowed ? 0 : snprintf(safe.text, sizeof safe.text, "label%zu_", position);
    snprintf(safe.text + start, sizeof safe.text - (size_t)start, "%s", name);
    for (char *at = safe.text; *at; at++)
        *at = (char)(isascii(*at) && isalnum((unsigned char)*at) ? *at : '_');
    return safe;
}

static FILE *begin_series(const struct family *family, const struct process *process)
{
    fprintf(family->out, "jittop_%s{pid=\"%" PRIu64 "\"", family->metric->name, process->pid);
    write_label(family->out, "vm", process->vm);
    return family->out;
}

static void end_series(const struct family *family, wide value)
{
    if (strstr(family->metric->name, "_seconds"))
        fprintf(family->out, "} %.9f\n", (double)value / (double)SECOND);
    else
        fprintf(family->out, "} %s\n", format_digits(value).text);
}

static void write_series(const struct gathering *all, uint32_t number)
{
    static const char *const own_labels[] = {
        [KEY_TABLE] = "table", [KEY_VALUE] = "value", [KEY_WITHIN] = "within"};
    const uint32_t *key = tuples_get(&all->keys, number);
    const struct series *series = &all->series.items[number];
    const struct family *family = all->families->items[key[KEY_FAMILY]];
    const struct texts *texts = &all->process->texts;
    FILE *out = begin_series(family, all->process);
    for (size_t i = 0; i < COLUMN_LIMIT; i++) {
        uint32_t text = key[KEY_LABELS + i];
        const char *name = series->table->description->metric_labels[i];
        if (text && name)
            write_label(out, label_name(name, i).text,
                        text == OTHER_TEXT ? "(other)" : texts_get(texts, text));
    }
    for (size_t i = KEY_TABLE; i < KEY_LABELS; i++)
        if (key[i])
            write_label(out, own_labels[i], texts_get(texts, key[i]));
    end_series(family, series->value);
}

static void write_one(family_list *families, const struct metric *metric,
                      const struct process *process, const char *label, const char *text,
                      wide value)
{
    uint32_t index = family_of(families, metric);
    write_label(begin_series(families->items[index], process), label, text);
    end_series(families->items[index], value);
}

static void write_process(family_list *families, const struct process *process)
{
    uint32_t other = texts_find(&process->texts, "(other)");
    struct gathering all = {process, families, .keys.length = KEY_LENGTH,
                            .other = other ? other : OTHER_TEXT};
    for (size_t i = 0; i < families->count; i++)
        families->items[i]->series_count = 0;
    for (size_t i = 0; i < process->cells.count; i++)
        gather_cell(&all, i);
    for (uint32_t i = 0; i < all.series.count; i++)
        write_series(&all, i);
    free(all.series.items);
    tuples_free(&all.keys);

    for (size_t i = 0; i < process->tables.count; i++)
        if (process->tables.items[i]->is_lower_bound)
            write_one(families, &bound_metric, process, "table",
                      process->tables.items[i]->shape.name, 1);

    const struct findings *findings = &process->findings;
    for (size_t rule = 0; rule < findings->rules.count; rule++) {
        size_t active = 0;
        for (size_t i = 0; i < findings->episodes.count; i++)
            active +=
                findings->episodes.items[i].rule == rule && !findings->episodes.items[i].ended;
        write_one(families, &findings_metric, process, "id", findings->rules.items[rule].id,
                  (wide)active);
    }
    write_one(families, &info_metric, process, "name", process_name(process).text, 1);
}

void prometheus_write(const struct session *session, const struct report *report)
{
    /* After an exec a pid has had two streams. The later one counts. */
    family_list families = {0};
    struct map latest = {0};
    for (uint32_t i = 0; i < session->processes.count; i++)
        if (session->processes.items[i]->sample_count > 0)
            map_put(&latest, (uint32_t)session->processes.items[i]->pid, 0, i);
    for (uint32_t i = 0; i < session->processes.count; i++)
        if (map_get(&latest, (uint32_t)session->processes.items[i]->pid, 0) == i)
            write_process(&families, session->processes.items[i]);
    map_free(&latest);

    for (size_t i = 0; i < families.count; i++) {
        struct family *family = families.items[i];
        const char *name = family->metric->name;
        fclose(family->out);
        fprintf(report->out, "# HELP jittop_%s %s\n# TYPE jittop_%s %s\n%s", name,
                family->metric->help, name, strstr(name, "_total") ? "counter" : "gauge",
                family->text);
        free(family->text);
        free(family);
    }
    free(families.items);
}
