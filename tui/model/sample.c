#include "tui/model/sample.h"

#include "tui/model/ownership.h"

#include <math.h>
#include <stdlib.h>

enum { REMEMBERED_RESETS = 64 };

void sample_add(struct process *process, struct source *source, size_t index, uint64_t delta)
{
    struct cell *cell = &process->cells.items[index];
    if (!cell->is_incoming)
        PUSH(source->incoming) = (uint32_t)index;
    cell->is_incoming = true;
    /* A restart drops the baseline now, since a newer one may follow before the commit. */
    if (cell->incoming + delta < cell->incoming)
        cell->baseline = 0;
    cell->incoming += delta;
}

void sample_set_baseline(struct process *process, size_t index, uint64_t value)
{
    process->cells.items[index].baseline = value;
    process->transport.has_new_baselines = true;
}

void sample_set_inherited(struct process *process, size_t index, uint64_t value)
{
    EXTEND(process->inherited, index + 1);
    process->inherited.items[index] = value;
}

static double growth_of(const struct cell *cell, bool is_new)
{
    switch (cell->kind) {
    case KIND_COUNTER: /* one that fell was restarted, and has counted this much since */
        return (double)(cell->incoming - (cell->incoming < cell->value ? 0 : cell->value));
    case KIND_RANKING:
        return cell->value && cell->incoming >= cell->value ? (double)(cell->incoming - cell->value)
                                                            : NAN;
    default:
        return is_new ? NAN : (double)((wide)(int64_t)cell->incoming - (int64_t)cell->value);
    }
}

/* Whether all that the first sample holds was counted since the process began. */
static bool has_first_window(const struct source *source, const struct table *table)
{
    return source->is_seen_from_start && !table_has(table, TRAIT_INHERITED);
}

static void note_growth(struct table *table, const struct cell *cell)
{
    struct row *row = &table->rows.items[cell->row];
    row->pending += growth_of(cell, cell->row >= table->row_count);
    if (!row->is_pending)
        PUSH(table->pending_rows) = cell->row;
    row->is_pending = true;
}

/* A counter that was restarted has nothing left of what came before. */
static void forget_past(struct process *process, size_t index)
{
    process->cells.items[index].origin = 0;
    if (process->cells.items[index].kind != KIND_COUNTER)
        return;
    if (index < process->inherited.count)
        process->inherited.items[index] = 0;
    if (index < process->unwatched.count)
        process->unwatched.items[index] = 0;
}

static void take_values(struct process *process, struct source *source, bool is_first)
{
    if (is_first && !source->is_seen_from_start)
        EXTEND(process->unwatched, process->cells.count);
    for (size_t i = 0; i < source->incoming.count; i++) {
        uint32_t index = source->incoming.items[i];
        struct cell *cell = &process->cells.items[index];
        struct table *table = process->tables.items[cell->table];
        const struct row *row = &table->rows.items[cell->row];
        bool is_shown = row->source == table->source;
        if (is_shown && row->cell == index && (!is_first || has_first_window(source, table)))
            note_growth(table, cell);
        if (cell->incoming < cell->value)
            forget_past(process, index);
        if (is_first && !source->is_seen_from_start)
            process->unwatched.items[index] = cell->incoming;
        /* What a probe finds counted already, the VM has counted since it started. */
        if (is_first && is_shown && !table_has(table, TRAIT_SAMPLED | TRAIT_RAW))
            table->counts_from_attaching = false;
        cell->value = cell->incoming;
        cell->is_incoming = false;
    }
    source->incoming.count = 0;
}

static void remember_reset(struct process *process, uint64_t time)
{
    if (process->resets.count == REMEMBERED_RESETS)
        REMOVE(process->resets, 0);
    PUSH(process->resets) = time;
}

void process_unmark(struct process *process)
{
    process->is_marked = false;
    for (size_t i = 0; i < process->cells.count; i++) {
        struct cell *cell = &process->cells.items[i];
        /* Above the value, it is from before a restart that nobody watched. */
        if (cell->kind != KIND_COUNTER || cell->baseline > cell->incoming)
            cell->baseline = 0;
        cell->origin = smaller(cell->baseline, cell->value);
    }
}

void process_mark(struct process *process)
{
    if (process->sample_count == 0)
        return;
    process->is_marked = true;
    for (size_t i = 0; i < process->cells.count; i++)
        if (process->cells.items[i].kind == KIND_COUNTER)
            process->cells.items[i].origin = process->cells.items[i].value;
    for (size_t i = 0; i < process->tables.count; i++)
        process->tables.items[i]->marked_time = process->tables.items[i]->time;
    remember_reset(process, process->taken);
}

static int ascending(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void record_window(struct table *table, uint64_t end)
{
    uint32_t *rows = table->pending_rows.items;
    size_t count = table->pending_rows.count, in_order = 1;
    while (in_order < count && rows[in_order - 1] < rows[in_order])
        in_order++;
    if (in_order < count)
        qsort(rows, count, sizeof *rows, ascending);
    struct slice slice = slice_allocate(table->time, end, count);
    for (size_t i = 0; i < count; i++) {
        double growth = table->rows.items[rows[i]].pending;
        slice.rows[i] = rows[i];
        slice.growths[i] = isnan(growth) ? 0 : growth;
    }
    history_append(&table->history, slice, table->rows.count);
}

/* The last sample comes whenever the process ends. A window of a moment would give wild rates,
 * so a short one joins the window before. */
static void close_window(struct table *table, uint64_t end, bool is_last)
{
    uint64_t span = end - table->time;
    if (table->pending_rows.count > 0)
        record_window(table, end);
    if (!is_last || span >= table->span / 2) {
        for (size_t i = 0; i < table->grown_rows.count; i++)
            table->rows.items[table->grown_rows.items[i]].growth = 0;
        table->grown_rows.count = table->span = 0;
    }
    for (size_t i = 0; i < table->pending_rows.count; i++) {
        struct row *row = &table->rows.items[table->pending_rows.items[i]];
        row->growth += row->pending;
        row->pending = 0;
        row->is_pending = false;
        PUSH(table->grown_rows) = table->pending_rows.items[i];
    }
    table->pending_rows.count = 0;
    table->span += span;
    table->time = end;
}

static void take_reset(struct process *process, uint64_t reset_time)
{
    if (reset_time != process->reset_time) {
        process->reset_time = reset_time;
        remember_reset(process, reset_time);
        process_unmark(process);
    } else if (process->transport.has_new_baselines && !process->is_marked) {
        process_unmark(process);
    }
    process->transport.has_new_baselines = false;
}

static void advance_clocks(struct process *process, struct source *source,
                           const struct sample *sample)
{
    source->time = larger(source->time, larger(sample->time, process->started));
    source->taken = larger(larger(source->taken, process->started),
                           smaller(sample->taken ? sample->taken : sample->time, source->time));
    if (source->sample_count++ == 0)
        source->first_time = source->is_seen_from_start ? process->started : source->taken;
    process->sample_count++;
    process->time = larger(process->time, source->time);
    if (sample->source == process_main_source(process) || !process->taken)
        process->taken = source->taken;
}

/* A table's window stays open until its values are fresher than they were. */
static void advance_table(const struct process *process, struct table *table, bool is_last)
{
    const struct source *source = &process->transport.sources[table->source];
    bool is_first = source->sample_count == 1;
    uint64_t end = table->taken ? smaller(larger(table->taken, process->started), source->time)
                   : table_has(table, TRAIT_ALWAYS_FRESH) ? source->time
                                                          : source->taken;
    if (is_first)
        table->time = table->first_time = has_first_window(source, table) ? process->started : end;
    if (end > table->time)
        close_window(table, end, is_last);
    /* The start is known to a clock tick, which is enough for a rule but not for a rate. */
    if (is_first)
        table->span = 0;
    table->row_count = table->rows.count;
}

void sample_commit(struct process *process, const struct sample *sample)
{
    struct source *source = &process->transport.sources[sample->source];
    process_settle_owners(process);
    advance_clocks(process, source, sample);
    take_values(process, source, source->sample_count == 1);
    if (sample->source == SOURCE_AGENT)
        take_reset(process, sample->reset_time);
    for (size_t i = 0; i < process->tables.count; i++)
        if (process->tables.items[i]->source == sample->source)
            advance_table(process, process->tables.items[i], sample->is_last);
    process->findings.is_final |= sample->is_last;
}

void process_widen_window(struct process *process)
{
    for (size_t i = 0; i < process->tables.count; i++) {
        struct table *table = process->tables.items[i];
        if (table->shape.values[0].kind == KIND_RANKING)
            continue; /* its rows may have been unlisted for some of the time */
        double *growths = xcalloc(table->row_count, sizeof *growths);
        history_sum(&table->history, table->first_time, table->time, growths);
        table->grown_rows.count = 0;
        for (size_t row = 0; row < table->row_count; row++)
            if ((table->rows.items[row].growth = growths[row]) != 0)
                PUSH(table->grown_rows) = (uint32_t)row;
        table->span = table->time - table->first_time;
        free(growths);
    }
}
