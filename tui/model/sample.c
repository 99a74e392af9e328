#include "tui/model/sample.h"

#include <math.h>
#include <stdlib.h>

enum { REMEMBERED_RESETS = 64 };

void sample_add(struct process *process, size_t index, uint64_t delta)
{
    struct cell *cell = &process->cells.items[index];
    if (!cell->is_incoming)
        PUSH(process->incoming) = (uint32_t)index;
    cell->is_incoming = true;
    /* Now rather than at the commit, since a newer baseline may follow in this sample. */
    if (cell->incoming + delta < cell->incoming)
        cell->baseline = 0;
    cell->incoming += delta;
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

/* Code is left out because a forked child starts with its parent's. */
static bool has_first_window(const struct process *process, const struct table *table)
{
    return process->is_seen_from_start && table->index != TABLE_CODE;
}

static void take_values(struct process *process, bool is_first)
{
    for (size_t i = 0; i < process->incoming.count; i++) {
        struct cell *cell = &process->cells.items[process->incoming.items[i]];
        struct table *table = process->tables.items[cell->table];
        struct row *row = &table->rows.items[cell->row];
        if ((!is_first || has_first_window(process, table)) &&
            row->cell == process->incoming.items[i]) {
            row->pending += growth_of(cell, cell->row >= table->row_count);
            if (!row->is_pending)
                PUSH(table->pending_rows) = cell->row;
            row->is_pending = true;
        }
        if (cell->incoming < cell->value)
            cell->origin = 0;
        cell->value = cell->incoming;
        cell->is_incoming = false;
    }
    process->incoming.count = 0;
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

void sample_commit(struct process *process, const struct sample *sample)
{
    bool is_first = process->sample_count++ == 0;
    process->time = larger(process->time, larger(sample->time, process->started));
    process->taken = larger(process->taken,
                            smaller(sample->taken ? sample->taken : sample->time, process->time));
    process->taken = larger(process->taken, process->started);
    take_values(process, is_first);

    if (sample->reset_time != process->reset_time) {
        process->reset_time = sample->reset_time;
        remember_reset(process, sample->reset_time);
        process_unmark(process);
    } else if (process->has_new_baselines && !process->is_marked) {
        process_unmark(process);
    }
    process->has_new_baselines = false;

    for (size_t i = 0; i < process->tables.count; i++) {
        struct table *table = process->tables.items[i];
        /* The kernel's quantities are always fresh. The VM's window stays open until its own are.
         */
        uint64_t end = i == TABLE_PROCESS ? process->time : process->taken;
        if (is_first)
            table->time = table->first_time =
                has_first_window(process, table) ? process->started : end;
        if (end > table->time)
            close_window(table, end, sample->is_last);
        if (is_first)
            table->span =
                0; /* the start is known to a clock tick: enough for a rule, not for a rate */
        table->row_count = table->rows.count;
    }
    findings_update(process);
    if (sample->is_last)
        process->state = STATE_ENDED;
}

void process_widen_window(struct process *process)
{
    for (size_t i = 0; i < process->tables.count; i++) {
        struct table *table = process->tables.items[i];
        if (table->values[0].kind == KIND_RANKING)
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
