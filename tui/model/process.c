#include "tui/model/process.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STALE (2 * SECOND)

static const char *const builtin_help[BUILTINS] = {
    [TABLE_COUNTERS] = "Counters, gauges, high-water marks and ratios that the VM keeps.",
    [TABLE_CODE] = "Machine code that the JIT has generated, by what it is for.",
    [TABLE_EXITS] = "How often compiled code gave up and returned to a slower tier.",
    [TABLE_OPCODES] = "How often each opcode was executed.",
    [TABLE_TIMERS] = "Time in each phase. One that runs within another is not in the total.",
    [TABLE_PROCESS] = "What the kernel has counted for the whole process.",
    [TABLE_RECOMPILATIONS] = "How often each function was compiled again.",
    [TABLE_OVERFLOW] = "Counts of tables that could not be made: past 1,000, or out of memory.",
};

struct table *process_add_table(struct process *process, const char *name)
{
    struct table *table = xcalloc(1, sizeof *table);
    table->name = name;
    table->index = (uint32_t)process->tables.count;
    table->time = table->marked_time = process->taken;
    if (table->index >= BUILTINS) {
        const struct table *sibling = process->tables.items[TABLE_COUNTERS];
        table->first_time = sibling->first_time;
        table->marked_time = sibling->marked_time;
    }
    return PUSH(process->tables) = table;
}

struct process *process_create(uint64_t stream)
{
    struct process *process = xcalloc(1, sizeof *process);
    process->stream = stream;
    for (const struct shape *shape = builtin_shapes; shape < builtin_shapes + BUILTINS; shape++) {
        struct table *table = process_add_table(process, shape->name);
        for (const struct label_column *label = shape->labels; label->name; label++)
            table->labels[table->label_count++] = *label;
        for (const struct value_column *value = shape->values; value->name; value++) {
            table->is_value_absent[table->value_count] = true;
            table->values[table->value_count++] = *value;
        }
    }
    findings_init(&process->findings);
    return process;
}

void process_destroy(struct process *process)
{
    for (size_t i = 0; i < process->tables.count; i++) {
        struct table *table = process->tables.items[i];
        history_free(&table->history);
        free(table->rows.items);
        free(table->pending_rows.items);
        free(table->grown_rows.items);
        free(table);
    }
    for (size_t i = 0; i < process->descriptions.count; i++)
        free(process->descriptions.items[i].help);
    for (size_t i = 0; i < process->notes.count; i++)
        free(process->notes.items[i].text);
    void *vectors[] = {process->tables.items, process->declared.items,
                       process->cells.items,  process->incoming.items,
                       process->resets.items, process->descriptions.items,
                       process->ratios.items, process->notes.items};
    for (size_t i = 0; i < COUNT_OF(vectors); i++)
        free(vectors[i]);
    map_free(&process->rows_by_name);
    map_free(&process->described);
    findings_free(&process->findings);
    texts_free(&process->texts);
    arena_free(&process->arena);
    free(process->error);
    free(process);
}

struct table *process_table(const struct process *process, const char *name)
{
    for (size_t i = 0; i < process->tables.count; i++)
        if (strcmp(process->tables.items[i]->name, name) == 0)
            return process->tables.items[i];
    return NULL;
}

static uint32_t index_by_name(const struct process *process, enum builtin table, uint32_t name)
{
    uint32_t index = map_get(&process->rows_by_name, table, name);
    return index < process->tables.items[table]->row_count ? index : NONE;
}

const struct row *process_row(const struct process *process, enum builtin table, const char *name)
{
    uint32_t index = index_by_name(process, table, texts_find(&process->texts, name));
    return index == NONE ? NULL : &process->tables.items[table]->rows.items[index];
}

const char *process_note(const struct process *process, const char *table)
{
    for (size_t i = 0; i < process->notes.count; i++) {
        const struct note *note = &process->notes.items[i];
        if (table && note->table ? strcmp(table, note->table) == 0 : table == note->table)
            return note->text;
    }
    return NULL;
}

uint64_t process_staleness(const struct process *process)
{
    uint64_t age = time_between(process->taken, process->time);
    return age > STALE ? age : 0;
}

struct short_text process_name(const struct process *process)
{
    const char *command = process->command ? process->command : "";
    const char *word = command, *name = command;
    /* After an interpreter, the first word that looks like a file is its program. */
    for (int position = 0; *word; position++) {
        size_t length = strcspn(word, " ");
        const char *slash = memrchr(word, '/', length), *dot = memchr(word, '.', length);
        bool is_file = (slash || dot) && *word != '-' &&
                       strcspn(word, "()[]{}|$:=;,'\"") >= length &&
                       (!slash || slash + 1 < word + length);
        if (position == 0 || is_file)
            name = slash ? slash + 1 : word;
        if (position > 0 && *word != '-')
            break;
        word += length + (word[length] != '\0');
    }
    struct short_text formatted;
    size_t length = smaller(strcspn(name, " "), sizeof formatted.text - 1);
    while (length > 0 && (name[length] & 0xc0) == 0x80)
        length--;
    snprintf(formatted.text, sizeof formatted.text, "%.*s", (int)length, name);
    return formatted;
}

const struct cell *row_cell(const struct process *process, const struct table *table,
                            const struct row *row, size_t column)
{
    return column < row->width && !table->is_value_absent[column]
               ? &process->cells.items[row->cell + column]
               : NULL;
}

static const struct description *description_of(const struct process *process,
                                                const struct table *table, uint32_t label)
{
    uint32_t index = map_get(&process->described, texts_find(&process->texts, table->name), label);
    return index == NONE ? NULL : &process->descriptions.items[index];
}

const char *table_title(const struct table *table)
{
    const char *dot = table->index < BUILTINS ? strchr(table->name, '.') : NULL;
    return dot ? dot + 1 : table->name;
}

enum unit table_unit(const struct process *process, const struct table *table)
{
    const struct description *description =
        table->index >= BUILTINS ? description_of(process, table, 0) : NULL;
    return description ? description->unit : table->values[0].unit;
}

enum unit row_unit(const struct process *process, const struct table *table, const struct row *row)
{
    if (table->index >= BUILTINS)
        return table_unit(process, table);
    const struct description *description =
        table->index == TABLE_COUNTERS ? description_of(process, table, row_label_id(row, 0))
                                       : NULL;
    return description ? description->unit : row->unit;
}

const char *table_help(const struct process *process, const struct table *table, uint32_t label)
{
    const struct description *description = description_of(process, table, label);
    if (description && description->help)
        return description->help;
    return label == 0 && table->index < BUILTINS ? builtin_help[table->index] : NULL;
}

char *row_phrase(const struct process *process, const struct table *table, const struct row *row)
{
    const char *name = row_label(process, row, 0);
    if (table->index != TABLE_EXITS)
        return xasprintf("%s", name ? name : "");
    const char *reason = row_label(process, row, EXIT_REASON),
               *place = row_label(process, row, EXIT_ORIGIN);
    if (!name) {
        name = reason;
        reason = NULL;
    }
    if (!place)
        place = row_label(process, row, EXIT_FUNCTION);
    return xasprintf("%s%s%s%s%s%s", name ? name : "an exit", place ? " at " : "",
                     place ? place : "", reason ? " (" : "", reason ? reason : "",
                     reason ? ")" : "");
}

uint64_t table_since(const struct process *process, const struct table *table)
{
    if (process->is_marked)
        return table->marked_time;
    return process->reset_time ? process->reset_time : process->started;
}

double table_window(const struct process *process, const struct table *table)
{
    bool is_stale = table->index != TABLE_PROCESS && process_staleness(process);
    return table->span && !is_stale ? seconds_of(table->span) : NAN;
}

bool table_adds_up(const struct table *table)
{
    return table->index != TABLE_COUNTERS && table->index != TABLE_PROCESS &&
           table->values[0].kind != KIND_RANKING;
}

bool table_is_empty(const struct process *process, const struct table *table)
{
    for (size_t i = 0; i < table->row_count; i++)
        if (row_exists(process, table, &table->rows.items[i]))
            return false;
    return true;
}

struct sum table_sum(const struct process *process, const struct table *table, size_t column)
{
    /* A host that explains its exits and names no obstacle counts them, so no row means none. */
    struct sum sum = {.is_known = table->index == TABLE_EXITS &&
                                  description_of(process, table, 0) &&
                                  !process_note(process, table->name)};
    double growth = 0;
    for (const struct row *row = table->rows.items;
         table->row_count && row < table->rows.items + table->row_count; row++) {
        const struct cell *cell = row_cell(process, table, row, column);
        if (!cell || row->within || !row_exists(process, table, row))
            continue;
        sum.is_known = true;
        sum.value += cell_shown(cell);
        growth += row->growth;
    }
    sum.rate = sum.is_known && column == 0 ? growth / table_window(process, table) : NAN;
    return sum;
}

bool ratio_operands(const struct process *process, const struct row *ratio, uint32_t operands[2])
{
    const struct ratio *names = &process->ratios.items[ratio->cell];
    operands[0] = index_by_name(process, TABLE_COUNTERS, names->numerator);
    operands[1] = index_by_name(process, TABLE_COUNTERS, names->denominator);
    const struct row *rows = process->tables.items[TABLE_COUNTERS]->rows.items;
    return operands[0] != NONE && operands[1] != NONE && rows[operands[0]].width &&
           rows[operands[1]].width;
}

static double divide(const struct process *process, const struct row *ratio, bool lately)
{
    const struct table *table = process->tables.items[TABLE_COUNTERS];
    uint32_t operands[2];
    double values[2];
    if (!ratio_operands(process, ratio, operands) ||
        (lately && isnan(table_window(process, table))))
        return NAN;
    for (size_t i = 0; i < 2; i++) {
        const struct row *row = &table->rows.items[operands[i]];
        values[i] = lately && row->kind == KIND_COUNTER
                        ? row->growth
                        : (double)cell_shown(&process->cells.items[row->cell]);
    }
    return values[1] != 0 ? values[0] / values[1] : NAN;
}

double ratio_overall(const struct process *process, const struct row *ratio)
{
    return divide(process, ratio, false);
}

double ratio_lately(const struct process *process, const struct row *ratio)
{
    return divide(process, ratio, true);
}
