#include "tui/model/rules/breach.h"

#include "tui/model/stacks.h"

#include <stdlib.h>

/* A total is given the place of its rows only where one place has this much of it. */
#define TELLING_PART 0.25

/* Gives an allocated list, by row, of 1 for those that a breach is made of. */
static uint8_t *members_of(const struct evaluation *run, const struct breach *breach)
{
    uint8_t *members = xcalloc(run->table->rows.count, 1);
    for (uint32_t i = 0; evaluation_is_summed(run) && i < run->table->row_count; i++)
        members[i] = evaluation_judges(run, i) &&
                     (!run->by || share_group(run->process, run->table, i, breach->row, run->by));
    members[breach->row] = 1;
    return members;
}

/* Of the rows that grew, the one with the most of some other value, such as the longest stall. */
static uint32_t most_telling_row(const struct evaluation *run, const double *weights, size_t value)
{
    uint32_t best = NONE;
    wide most = 0;
    for (uint32_t i = 0; i < run->table->row_count; i++) {
        const struct cell *cell =
            row_cell(run->process, run->table, &run->table->rows.items[i], value);
        if (weights[i] > 0 && cell && cell_shown(cell) > most) {
            most = cell_shown(cell);
            best = i;
        }
    }
    return best;
}

/* Chooses the row that stands for a group, and returns whether its place does too. */
static bool choose_row(const struct evaluation *run, const uint8_t *members, struct breach *breach)
{
    const struct table *table = run->table;
    size_t telling = table->description->telling_value;
    double *weights = xcalloc(table->row_count, sizeof *weights), part = 1;
    for (uint32_t i = 0; i < table->row_count; i++) {
        struct group alone = {0};
        if (members[i])
            group_add_row(run, i, &alone);
        weights[i] = group_amount(run, &alone);
    }
    uint32_t chosen = telling ? most_telling_row(run, weights, telling)
                              : heaviest_row(run->process, table, weights, &part);
    breach->row = chosen == NONE ? breach->row : chosen;
    free(weights);
    return run->by || part >= TELLING_PART || rule_is_cause(run->rule);
}

/* A rule fires only once trouble has filled enough of its window. The trouble itself began with the
 * slice of history from which on its rows ran furthest above a pace that is a little under their
 * average in that window. */
static const struct slice *find_onset(const struct evaluation *run, const uint8_t *members,
                                      const struct breach *breach)
{
    const double least_pace = 0.75 * breach->amount / (double)run->span;
    const struct history *history = &run->table->history;
    const struct slice *onset = NULL;
    uint64_t earliest = time_between(run->span / 2, run->from);
    double growth = 0, best = 0;
    if (run->rule->measure == MEASURE_VALUE || run->rule->is_below)
        return NULL;
    for (size_t at = history->slices.count; at-- > 0 && history->slices.items[at].end > earliest;) {
        const struct slice *slice = &history->slices.items[at];
        for (size_t i = 0; i < slice->count; i++)
            growth += members[slice->rows[i]] ? slice->growths[i] : 0;
        double excess = growth - least_pace * (double)(run->table->time - slice->start);
        if (excess > best) {
            best = excess;
            onset = slice;
        }
    }
    return onset;
}

/* The time of a table is that of an update, but a row of stalls knows its own. */
static uint64_t time_of_onset(const struct evaluation *run, const struct row *row,
                              const struct slice *onset)
{
    size_t clock = run->table->description->clock_value;
    const struct cell *cell = clock ? row_cell(run->process, run->table, row, clock) : NULL;
    uint64_t updated = onset ? onset->end : run->table->time;
    return cell ? smaller(updated, cell->value) : updated;
}

/* Trouble is older than the watching if its window reaches back that far, and the row had counts
 * by then. A table that was not counted before cannot say otherwise. */
static bool is_older(const struct evaluation *run, const struct row *row)
{
    const struct process *process = run->process;
    const struct table *table = run->table;
    if (process->transport.sources[process_main_source(process)].is_seen_from_start ||
        run->from > table->first_time)
        return false;
    return table->counts_from_attaching || row->kind != KIND_COUNTER ||
           (row->cell < process->unwatched.count && process->unwatched.items[row->cell] > 0);
}

static const char *function_of(const struct evaluation *run, const struct row *row)
{
    const struct table *table = run->table;
    if (!table->stack_labels)
        return row_label(run->process, row, (size_t)table_label(table, "function"));
    uint32_t line = stack_blamed(run->process, row_main_stack(run->process, table, row));
    return line ? stack_function(run->process, line)->name : NULL;
}

/* A cause may lie in a library, but the finding belongs at the line that the user can change. The
 * words of the message are those of the place where it lies, so only rows of that place stay. */
static uint32_t follow_cause(const struct evaluation *run, uint8_t *members)
{
    const struct process *process = run->process;
    const struct table *table = run->table;
    uint32_t stack = costliest_stack(run->evidence, run->rule->id, run->from);
    struct place place = stack_place(process, stack_get(process, stack)->code);
    for (size_t i = 0; place.file && i < table->row_count; i++) {
        struct place other = members[i] ? row_place(process, table, &table->rows.items[i]) : place;
        members[i] &= other.file == place.file && other.line == place.line;
    }
    return stack;
}

void breach_locate(struct evaluation *run, struct breach *breach)
{
    const struct table *table = run->table;
    uint8_t *members = members_of(run, breach);
    const struct slice *onset = find_onset(run, members, breach);
    uint32_t stack = rule_is_cause(run->rule) ? follow_cause(run, members) : 0;
    const struct stack *known = stack_get(run->process, stack);
    bool is_telling = !evaluation_is_summed(run) || choose_row(run, members, breach);
    const struct row *row = &table->rows.items[breach->row], *blamed;
    free(members);
    breach->began = time_of_onset(run, row, onset);
    breach->is_older = is_older(run, row) && (!onset || onset->start <= table->first_time);
    if (known->own && known->own != known->code) {
        breach->place = stack_place(run->process, known->own);
        breach->function = stack_function(run->process, known->own)->name;
        breach->library = known->callee;
    } else if (is_telling) {
        breach->place = row_place(run->process, table, row);
        breach->function = function_of(run, row);
    }
    if (!breach->place.file && run->rule->blame.text &&
        (blamed = costs_blame(evaluation_costs(run), run->rule, row)))
        breach->place = row_place(run->process, run->costs.window.table, blamed);
}
