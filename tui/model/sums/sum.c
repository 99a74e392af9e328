#include "tui/model/sums/sum.h"

#include "tui/model/frames/ownership.h"
#include "tui/model/sums/own_part.h"
#include "tui/model/sums/sum_findings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One process on its way into the sum. */
struct member {
    struct process_sum *sum;
    const struct process *process;
    bool has_parent, is_current;
    uint32_t *texts; /* from its texts to the sum's, as far as they have been needed */
};

static uint32_t text_in_sum(struct member *member, uint32_t text)
{
    if (text && !member->texts[text])
        member->texts[text] =
            texts_intern(&member->sum->process->texts, texts_get(&member->process->texts, text));
    return member->texts[text];
}

static const char *lasting(struct process *sum, const char *text)
{
    return text ? texts_get(&sum->texts, texts_intern(&sum->texts, text)) : NULL;
}

static bool has_same_columns(const struct table *a, const struct table *b)
{
    bool is_same = a->label_count == b->label_count && a->value_count == b->value_count;
    for (size_t i = 0; is_same && i < a->label_count; i++)
        is_same = strcmp(a->shape.labels[i].name, b->shape.labels[i].name) == 0;
    for (size_t i = 0; is_same && i < a->value_count; i++)
        is_same = strcmp(a->shape.values[i].name, b->shape.values[i].name) == 0;
    return is_same;
}

static struct table *table_in_sum(struct process *sum, const struct table *table)
{
    if (table->index < BUILTINS)
        return sum->tables.items[table->index];
    for (size_t i = BUILTINS; i < sum->tables.count; i++)
        if (strcmp(sum->tables.items[i]->shape.name, table->shape.name) == 0 &&
            has_same_columns(sum->tables.items[i], table))
            return sum->tables.items[i];
    struct shape shape = table->shape;
    shape.name = lasting(sum, shape.name);
    for (size_t i = 0; i < COLUMN_LIMIT; i++) {
        shape.labels[i].name = lasting(sum, shape.labels[i].name);
        shape.values[i].name = lasting(sum, shape.values[i].name);
    }
    return process_add_table(sum, &shape, table_has(table, TRAIT_ADDS_UP));
}

static uint32_t row_in_sum(struct member *member, struct table *table, const struct row *theirs)
{
    struct process_sum *sum = member->sum;
    struct row row = {.within = text_in_sum(member, theirs->within),
                      .label_count = (uint8_t)smaller(theirs->label_count, table->label_count),
                      .width = (uint8_t)smaller(theirs->width, table->value_count),
                      .kind = theirs->kind,
                      .unit = theirs->unit,
                      .is_overflow = theirs->is_overflow};
    uint32_t key[2 + COLUMN_LIMIT] = {table->index, (uint32_t)row.kind << 16 |
                                                        (uint32_t)row.width << 8 | row.is_overflow};
    for (size_t i = 0; i < row.label_count; i++)
        key[2 + i] = text_in_sum(member, theirs->labels[i]);
    uint32_t number = tuples_intern(&sum->keys, key);
    if (number < sum->rows.count)
        return sum->rows.items[number];
    if (row.kind == KIND_RATIO) {
        const struct ratio *ratio = &member->process->ratios.items[theirs->cell];
        row.cell = (uint32_t)sum->process->ratios.count;
        PUSH(sum->process->ratios) = (struct ratio){text_in_sum(member, ratio->numerator),
                                                    text_in_sum(member, ratio->denominator)};
    }
    process_add_row(sum->process, table, row, &key[2]);
    return PUSH(sum->rows) = (uint32_t)table->row_count++;
}

static void add_cells(const struct member *member, const struct table *table,
                      const struct row *from, const struct row *to)
{
    for (size_t i = 0; i < to->width; i++) {
        const struct cell *theirs = &member->process->cells.items[from->cell + i];
        struct cell *ours = &member->sum->process->cells.items[to->cell + i];
        wide part = cell_own_part(member->process, theirs, member->has_parent, false);
        if (ours->kind == KIND_PEAK)
            ours->value = part > (int64_t)ours->value ? (uint64_t)part : ours->value;
        else if (ours->kind != KIND_GAUGE ||
                 (table_has(table, TRAIT_ALWAYS_FRESH) ? process_is_running(member->process)
                                                       : member->is_current))
            ours->value += (uint64_t)part;
    }
}

/* The members' slices overlap in time, which reading a history allows for. */
static void add_history(struct table *ours, const struct table *theirs, const uint32_t *rows)
{
    for (size_t i = 0; i < theirs->history.slices.count; i++) {
        const struct slice *from = &theirs->history.slices.items[i];
        struct slice slice = slice_allocate(from->start, from->end, from->count);
        slice.count = 0;
        for (size_t j = 0; j < from->count; j++) {
            if (rows[from->rows[j]] == NONE)
                continue;
            slice.rows[slice.count] = rows[from->rows[j]];
            slice.total += slice.growths[slice.count++] = from->growths[j];
        }
        PUSH(ours->history.slices) = slice;
    }
}

/* A sum is as fresh as its least fresh member that has rates. */
static void add_times(const struct member *member, struct table *ours, const struct table *theirs,
                      bool has_rates)
{
    if (has_rates)
        ours->time = ours->span ? smaller(ours->time, theirs->time) : theirs->time;
    else if (!ours->span)
        ours->time = larger(ours->time, theirs->time);
    ours->span = has_rates ? larger(ours->span, theirs->span) : ours->span;
    ours->first_time =
        ours->first_time ? smaller(ours->first_time, theirs->first_time) : theirs->first_time;
    ours->marked_time = member->process->is_marked ? theirs->marked_time : ours->marked_time;
    ours->counts_from_attaching |= theirs->counts_from_attaching;
}

/* Until `finish`, a row's growth is its rate. Returns the allocated numbers of the rows in the sum.
 */
static uint32_t *add_table(struct member *member, const struct table *theirs, struct table *ours)
{
    const struct process *process = member->process;
    double window = member->is_current ? table_window(process, theirs) : NAN;
    uint32_t *rows = xcalloc(theirs->rows.count, sizeof *rows);
    for (size_t i = 0; i < theirs->rows.count; i++) {
        const struct row *row = &theirs->rows.items[i];
        rows[i] = i < theirs->row_count && row_exists(process, theirs, row)
                      ? row_in_sum(member, ours, row)
                      : NONE;
        if (rows[i] == NONE)
            continue;
        struct row *summed = &ours->rows.items[rows[i]];
        summed->source = SOURCE_AGENT;
        summed->growth += isnan(window) ? 0 : row->growth / window;
        add_cells(member, ours, row, summed);
    }
    for (size_t i = 0; i < COLUMN_LIMIT; i++)
        ours->is_value_absent[i] &= theirs->is_value_absent[i];
    ours->is_complete |= theirs->is_complete;
    ours->overflowed |= theirs->overflowed;
    add_times(member, ours, theirs, !isnan(window));
    add_history(ours, theirs, rows);
    return rows;
}

static void add_words(struct member *member)
{
    struct process *sum = member->sum->process;
    const struct process *process = member->process;
    for (size_t i = 0; i < process->explanations.count; i++) {
        struct explanation copy = process->explanations.items[i];
        copy.table = text_in_sum(member, copy.table);
        copy.label = text_in_sum(member, copy.label);
        if (map_get(&sum->explained, copy.table, copy.label) != NONE)
            continue;
        copy.help = copy.help ? xstrdup(copy.help) : NULL;
        process_explain(sum, copy);
    }
    for (const struct note *note = process->notes.items;
         process->notes.count && note < process->notes.items + process->notes.count; note++)
        if (note->text && member->is_current)
            process_set_note(sum, note->table ? SOURCE_AGENT : note->source,
                             lasting(sum, note->table), xstrdup(note->text));
    if (process->distortion && !sum->distortion)
        sum->distortion = xstrdup(process->distortion);
}

static void add_member(struct member *member, struct finding_sums *findings)
{
    const struct process *process = member->process;
    struct process *sum = member->sum->process;
    uint32_t **rows = xcalloc(process->tables.count, sizeof *rows),
             *tables = xcalloc(process->tables.count, sizeof *tables);
    member->texts = xcalloc(process->texts.by_id.count + 1, sizeof *member->texts);
    for (size_t i = 0; i < process->tables.count; i++) {
        const struct table *theirs = process->tables.items[i];
        struct table *ours = table_in_sum(sum, theirs);
        tables[i] = ours->index;
        if (theirs->is_complete || !table_is_empty(process, theirs))
            rows[i] = add_table(member, theirs, ours);
    }
    add_words(member);
    finding_sums_add(findings, process, (struct translation){tables, rows}, member->is_current);
    for (size_t i = 0; i < process->tables.count; i++)
        free(rows[i]);
    free(rows);
    free(tables);
    free(member->texts);

    sum->started = smaller(sum->started, process->started);
    sum->time = sum->taken = larger(sum->time, process->time);
    sum->sample_count += process->sample_count;
    sum->is_marked |= process->is_marked;
    sum->is_cut |= process->is_cut;
}

/* Rows stay, so that their numbers do, but are hidden until a member has them. */
static void clear_table(struct table *table)
{
    for (size_t i = 0; i < table->rows.count; i++) {
        table->rows.items[i].source = SOURCES;
        table->rows.items[i].growth = 0;
    }
    for (size_t i = 0; i < COLUMN_LIMIT; i++)
        table->is_value_absent[i] = true;
    table->time = table->span = table->first_time = 0;
    table->is_complete = table->overflowed = table->counts_from_attaching = false;
    history_free(&table->history);
    table->history = (struct history){0};
}

static void begin(struct process *sum, const struct process *first)
{
    for (size_t i = 0; i < sum->tables.count; i++)
        clear_table(sum->tables.items[i]);
    for (size_t i = 0; i < sum->cells.count; i++)
        sum->cells.items[i].value = 0;
    for (size_t i = 0; i < sum->notes.count; i++)
        process_set_note(sum, sum->notes.items[i].source, sum->notes.items[i].table, NULL);
    replace(&sum->distortion, NULL);
    sum->stream = first->stream | UINT64_C(1) << 63;
    sum->pid = first->pid;
    sum->parent = first->parent;
    sum->vm = lasting(sum, first->vm);
    sum->command = lasting(sum, first->command);
    sum->started = first->started;
    sum->wall = first->wall;
    sum->state = first->state;
    sum->time = sum->sample_count = sum->member_count = 0;
    sum->is_marked = sum->is_cut = false;
    sum->resets.count = 0;
    for (size_t i = 0; i < first->resets.count; i++)
        PUSH(sum->resets) = first->resets.items[i];
}

static int by_end(const void *left, const void *right)
{
    uint64_t a = ((const struct slice *)left)->end, b = ((const struct slice *)right)->end;
    return (a > b) - (a < b);
}

static void finish_table(struct table *table)
{
    for (size_t i = 0; i < table->rows.count; i++)
        table->rows.items[i].growth *= seconds_of(table->span);
    if (table->history.slices.count > 1)
        qsort(table->history.slices.items, table->history.slices.count, sizeof(struct slice),
              by_end);
}

const struct process *process_sum_update(struct process_sum *sum, const process_vector *members)
{
    if (!sum->process)
        *sum = (struct process_sum){process_create(0), .keys.length = 2 + COLUMN_LIMIT};
    struct process *process = sum->process;
    struct map pids = {0};
    size_t running = 0;
    begin(process, members->items[0]);
    for (uint32_t i = 0; i < members->count; i++) {
        map_put(&pids, (uint32_t)members->items[i]->pid, 0, i);
        if (process_is_running(members->items[i]) && running++ == 0)
            process->state = members->items[i]->state;
    }
    process->member_count = running ? running : members->count;

    struct finding_sums findings = finding_sums_begin(process);
    for (size_t i = 0; i < members->count; i++) {
        const struct process *each = members->items[i];
        add_member(&(struct member){sum, each, map_get(&pids, (uint32_t)each->parent, 0) != NONE,
                                    .is_current = !running || process_is_running(each)},
                   &findings);
    }
    finding_sums_finish(&findings);
    for (size_t i = 0; i < process->tables.count; i++)
        finish_table(process->tables.items[i]);
    map_free(&pids);
    return process;
}

void process_sum_free(struct process_sum *sum)
{
    if (sum->process)
        process_destroy(sum->process);
    tuples_free(&sum->keys);
    free(sum->rows.items);
    *sum = (struct process_sum){0};
}
