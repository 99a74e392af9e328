#include "tui/model/sums/sum.h"

#include "tui/model/ownership.h"
#include "tui/model/sums/own_part.h"
#include "tui/model/sums/sum_findings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One process on its way into the sum. */
struct member {
    struct process *sum;
    const struct process *process;
    struct translation *translation;
    bool has_parent, is_current;
};

static void add_cells(const struct member *member, const struct table *table,
                      const struct row *from, const struct row *to)
{
    for (size_t i = 0; i < to->width; i++) {
        const struct cell *theirs = &member->process->cells.items[from->cell + i];
        struct cell *ours = &member->sum->cells.items[to->cell + i];
        wide part = cell_own_part(member->process, theirs, member->has_parent, false);
        if (ours->kind == KIND_PEAK)
            ours->value = part > (int64_t)ours->value ? (uint64_t)part : ours->value;
        else if (ours->kind != KIND_GAUGE ||
                 (table_has(table, TRAIT_ALWAYS_FRESH) ? process_is_running(member->process)
                                                       : member->is_current))
            ours->value += (uint64_t)part;
    }
}

/* The members' slices overlap in time, which reading a history allows for. Of stacks, only the last
 * minute is ever plotted. */
static void add_history(const struct member *member, struct table *ours, const struct table *theirs)
{
    uint64_t earliest = table_has(ours, TRAIT_RAW) ? time_between(60 * SECOND, theirs->time) : 0;
    for (size_t i = 0; i < theirs->history.slices.count; i++)
        if (theirs->history.slices.items[i].end > earliest)
            PUSH(ours->history.slices) =
                translate_slice(member->translation, theirs, &theirs->history.slices.items[i]);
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
    ours->marked_time = member->process->is_marked ? theirs->marked_time : ours->marked_time;
}

/* Until `finish`, a row's growth is its rate. */
static void add_table(const struct member *member, const struct table *theirs)
{
    struct table *ours = translate_table(member->translation, theirs);
    double window = member->is_current ? table_window(member->process, theirs) : NAN;
    for (uint32_t i = 0; i < theirs->row_count; i++) {
        uint32_t index = translate_row(member->translation, theirs, i);
        if (index == NONE)
            continue;
        const struct row *row = &theirs->rows.items[i];
        struct row *summed = &ours->rows.items[index];
        summed->source = SOURCE_AGENT;
        summed->growth += isnan(window) ? 0 : row->growth / window;
        add_cells(member, ours, row, summed);
    }
    table_add_flags(ours, theirs);
    add_times(member, ours, theirs, !isnan(window));
    add_history(member, ours, theirs);
}

static void add_words(const struct member *member)
{
    struct process *sum = member->sum;
    const struct process *process = member->process;
    translate_explanations(member->translation);
    for (const struct note *note = process->remarks.notes.items;
         process->remarks.notes.count &&
         note < process->remarks.notes.items + process->remarks.notes.count;
         note++)
        if (note->text && member->is_current)
            process_set_note(sum, note->table ? SOURCE_AGENT : note->source,
                             process_keep_text(sum, note->table), xstrdup(note->text));
    if (process->remarks.distortion && !sum->remarks.distortion)
        sum->remarks.distortion = xstrdup(process->remarks.distortion);
}

static void add_member(const struct member *member, struct finding_sums *findings)
{
    const struct process *process = member->process;
    struct process *sum = member->sum;
    for (size_t i = 0; i < process->tables.count; i++) {
        const struct table *table = process->tables.items[i];
        if (table->is_complete || !table_is_empty(process, table))
            add_table(member, table);
    }
    add_words(member);
    translate_code(member->translation);
    finding_sums_add(findings, member->translation, member->is_current);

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
    table->is_complete = table->overflowed = table->is_lower_bound = false;
    table->counts_from_attaching = false;
    history_free(&table->history);
    table->history = (struct history){0};
}

static void begin(struct process *sum, const struct process *first)
{
    for (size_t i = 0; i < sum->tables.count; i++)
        clear_table(sum->tables.items[i]);
    for (size_t i = 0; i < sum->cells.count; i++)
        sum->cells.items[i].value = 0;
    for (size_t i = 0; i < sum->remarks.notes.count; i++)
        process_set_note(sum, sum->remarks.notes.items[i].source, sum->remarks.notes.items[i].table,
                         NULL);
    replace_text(&sum->remarks.distortion, NULL);
    sum->stream = first->stream | UINT64_C(1) << 63;
    process_take_identity(sum, first);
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

/* Some members may count a row of code that others know only the level of. The level then joins the
 * counted row, whose other counts no longer cover all of it. */
static void join_levels(struct process *sum, struct table *table)
{
    size_t level = table->description->level_value;
    struct map counted = {0};
    for (uint32_t i = 0; i < table->rows.count; i++)
        if (table->rows.items[i].kind == KIND_COUNTER &&
            row_exists(sum, table, &table->rows.items[i]))
            map_put(&counted, row_label_id(&table->rows.items[i], 0), 0, i);
    for (struct row *row = table->rows.items; row < table->rows.items + table->rows.count; row++) {
        uint32_t other = map_get(&counted, row_label_id(row, 0), 0);
        if (other == NONE || row->kind != KIND_GAUGE || !row_exists(sum, table, row))
            continue;
        struct row *joined = &table->rows.items[other];
        uint64_t amount = sum->cells.items[row->cell].value;
        for (size_t i = 0; i < joined->width; i++) {
            if (i == 0 || i == level)
                sum->cells.items[joined->cell + i].value += amount;
            else
                table->is_value_absent[i] |= amount > 0;
        }
        joined->growth += row->growth;
        row->source = SOURCES;
    }
    map_free(&counted);
}

static void finish_table(struct process *sum, struct table *table)
{
    if (table->description->level_value && table->rows.count > 0)
        join_levels(sum, table);
    for (size_t i = 0; i < table->rows.count; i++)
        table->rows.items[i].growth *= seconds_of(table->span);
    if (table->history.slices.count > 1)
        qsort(table->history.slices.items, table->history.slices.count, sizeof(struct slice),
              by_end);
}

/* Members come and go, and each keeps its translation while it stays. */
static void match_translations(struct process_sum *sum, const process_vector *members)
{
    struct translation *old = sum->translations.items;
    size_t old_count = sum->translations.count;
    struct map by_stream = {0};
    for (uint32_t i = 0; i < old_count; i++)
        map_put(&by_stream, (uint32_t)(old[i].stream >> 32), (uint32_t)old[i].stream, i);
    memset(&sum->translations, 0, sizeof sum->translations);
    EXTEND(sum->translations, members->count);
    for (size_t i = 0; i < members->count; i++) {
        const struct process *member = members->items[i];
        struct translation *translation = &sum->translations.items[i];
        uint32_t found =
            map_get(&by_stream, (uint32_t)(member->stream >> 32), (uint32_t)member->stream);
        if (found != NONE) {
            *translation = old[found];
            old[found] = (struct translation){0};
        }
        translation_begin(translation, member, sum->process, &sum->rows);
    }
    for (size_t i = 0; i < old_count; i++)
        translation_free(&old[i]);
    free(old);
    map_free(&by_stream);
}

const struct process *process_sum_update(struct process_sum *sum, const process_vector *members)
{
    if (!sum->process)
        sum->process = process_create(0);
    match_translations(sum, members);
    struct process *process = sum->process;
    struct map pids = {0};
    size_t running = 0;
    begin(process, members->items[0]);
    for (uint32_t i = 0; i < members->count; i++) {
        map_put(&pids, (uint32_t)members->items[i]->pid, 0, i);
        if (process_is_running(members->items[i]) && running++ == 0)
            process->state = members->items[i]->state;
    }
    struct family_size size = family_size(members);
    process->member_count = size.count;

    struct finding_sums findings = finding_sums_begin(process, size);
    for (size_t i = 0; i < members->count; i++) {
        const struct process *each = members->items[i];
        add_member(&(struct member){process, each, &sum->translations.items[i],
                                    map_get(&pids, (uint32_t)each->parent, 0) != NONE,
                                    .is_current = !running || process_is_running(each)},
                   &findings);
    }
    finding_sums_finish(&findings);
    for (size_t i = 0; i < process->tables.count; i++)
        finish_table(process, process->tables.items[i]);
    map_free(&pids);
    return process;
}

void process_sum_free(struct process_sum *sum)
{
    if (sum->process)
        process_destroy(sum->process);
    for (size_t i = 0; i < sum->translations.count; i++)
        translation_free(&sum->translations.items[i]);
    free(sum->translations.items);
    row_index_free(&sum->rows);
    *sum = (struct process_sum){0};
}
