#include "tui/model/rules/rule_engine.h"

#include "tui/model/rules/cost.h"
#include "tui/model/stacks.h"

#include <math.h>
#include <stdlib.h>

enum { QUARTERS = 4 };

/* A total is given the place of its rows only where one place has this much of it. */
#define TELLING_PART 0.25

/* What is known about one row, or about the sum of several. */
struct group {
    double growths[QUARTERS];
    double value;
    uint32_t row; /* the first */
};

struct evaluation {
    const struct process *process;
    const struct table *table;
    struct rule *rule;
    uint32_t label; /* the text of the rule's `row`, or 0 */
    label_set by;
    uint64_t from, span;
    size_t parts; /* of the window: its quarters for a rate, else 1 */
    struct window windows[QUARTERS];
    struct evidence *evidence;
    struct costs costs; /* gathered for the first breach that needs them */
};

static bool has_label(const struct row *row, uint32_t label)
{
    for (size_t i = 0; i < row->label_count; i++)
        if (row->labels[i] == label)
            return true;
    return false;
}

static bool is_summed(const struct evaluation *run)
{
    return run->rule->is_total || run->by;
}

static bool is_judged(const struct evaluation *run, uint32_t index)
{
    const struct row *row = &run->table->rows.items[index];
    if (run->label ? !has_label(row, run->label) : row->is_overflow && !run->rule->is_total)
        return false;
    if (is_summed(run) && (row->kind == KIND_RATIO || (!run->label && row->within)))
        return false;
    return is_selected(run->process, run->table, &run->rule->where, index);
}

static double ratio_over_window(const struct evaluation *run, const struct row *ratio)
{
    uint32_t operands[2];
    double values[2];
    if (run->rule->measure != MEASURE_VALUE || !ratio_operands(run->process, ratio, operands))
        return NAN;
    for (size_t i = 0; i < 2; i++) {
        const struct row *row = &run->table->rows.items[operands[i]];
        values[i] = row->kind == KIND_COUNTER
                        ? run->windows[0].growths[operands[i]]
                        : (double)cell_shown(&run->process->cells.items[row->cell]);
    }
    return values[1] > 0 && values[1] >= run->rule->min_denominator ? values[0] / values[1] : NAN;
}

static void gather(const struct evaluation *run, size_t index, struct group *group)
{
    const struct row *row = &run->table->rows.items[index];
    for (size_t part = 0; part < run->parts; part++)
        group->growths[part] += run->windows[part].growths[index];
    if (row->kind == KIND_RATIO)
        group->growths[0] = group->value = ratio_over_window(run, row);
    else if (run->rule->measure == MEASURE_VALUE)
        group->value += (double)cell_lifetime(&run->process->cells.items[row->cell]);
}

/* The value, or the growth in the whole window. */
static double amount_of(const struct evaluation *run, const struct group *group)
{
    double growth = 0;
    for (size_t part = 0; part < run->parts; part++)
        growth += group->growths[part];
    return run->rule->measure == MEASURE_VALUE ? group->value : growth;
}

/* The measure that is held against the limit, signed so that higher is worse. */
static double severity_of(const struct evaluation *run, const struct group *group)
{
    const struct rule *rule = run->rule;
    double sign = rule->is_below ? -1 : 1;
    if (rule->measure == MEASURE_VALUE)
        return sign * group->value;
    if (rule->measure == MEASURE_SHARE)
        return sign * group->growths[0] / run->windows[0].total;
    /* With samples further apart than the window, only its share of the growth is sure. */
    if (rule->measure == MEASURE_GROWTH)
        return sign * group->growths[0] *
               (run->span > rule->window ? (double)rule->window / (double)run->span : 1);
    double mildest = sign * group->growths[0];
    for (size_t part = 1; part < QUARTERS; part++)
        if (sign * group->growths[part] < mildest)
            mildest = sign * group->growths[part];
    return mildest * QUARTERS / seconds_of(run->span);
}

static struct quantity quantity_of(const struct evaluation *run, const struct group *group)
{
    const struct row *row = &run->table->rows.items[group->row];
    enum unit unit = row_unit(run->process, run->table, row);
    double amount = amount_of(run, group);
    if (row->kind == KIND_RATIO)
        return quantity_real(group->value, unit);
    if (run->rule->measure == MEASURE_SHARE)
        return quantity_real(amount / run->windows[0].total, UNIT_PERCENT);
    if (run->rule->measure == MEASURE_RATE)
        return quantity_rate(amount / seconds_of(run->span), unit);
    return quantity_whole((wide)(amount + (amount < 0 ? -0.5 : 0.5)), unit);
}

static const struct costs *costs_of(struct evaluation *run)
{
    if (!run->costs.process)
        costs_gather(&run->costs, run->evidence, run->rule, run->table, run->by);
    return &run->costs;
}

static double share_of(struct evaluation *run, const struct group *group)
{
    if (!cpu_is_trusted(run->process))
        return NAN;
    if (run->rule->cost.text)
        return costs_share(costs_of(run), &run->table->rows.items[group->row]);
    double all = 0, own = 0;
    for (size_t part = 0; table_has(run->table, TRAIT_CPU_TIME) && part < run->parts; part++) {
        all += run->windows[part].total;
        own += group->growths[part];
    }
    return all < LEAST_CPU_TIME ? NAN : own / all;
}

static double waiting_of(const struct evaluation *run, double amount)
{
    if (!table_has(run->table, TRAIT_WAITING))
        return NAN;
    const struct table *cpu = run->process->tables.items[TABLE_CPU];
    return amount / (1 + evidence_window(run->evidence, cpu, run->from, cpu->time).total);
}

static bool is_worse(const struct breach *a, const struct breach *b)
{
    return a->share > b->share || (!(a->share < b->share) && a->severity > b->severity);
}

/* Whether it ended before samples could show what anything costs. Then counts alone decide. */
static bool is_short_lived(const struct process *process)
{
    return process->findings.is_final &&
           (double)table_sum(process, process->tables.items[TABLE_CPU], 0).value <
               LEAST_FINAL_CPU_TIME;
}

static void consider(struct evaluation *run, const struct group *group, struct verdict *verdict)
{
    const struct rule *rule = run->rule;
    double severity = severity_of(run, group);
    if (!(rule->is_below ? severity > -rule->limit : severity >= rule->limit))
        return;
    struct breach breach = {
        group->row, quantity_of(run, group),       run->span,
        severity,   .share = share_of(run, group), .amount = amount_of(run, group)};
    breach.waiting = waiting_of(run, breach.amount);
    bool awaits_share =
        isnan(breach.share) && cpu_is_trusted(run->process) && !is_short_lived(run->process);
    if (rule->min_share > 0 && (awaits_share || breach.share < rule->min_share))
        return;
    size_t at = verdict->count, room = COUNT_OF(verdict->breaches);
    for (; at > 0 && is_worse(&breach, &verdict->breaches[at - 1]); at--)
        if (at < room)
            verdict->breaches[at] = verdict->breaches[at - 1];
    if (at < room)
        verdict->breaches[at] = breach;
    verdict->count = smaller(verdict->count + 1, room);
}

/* A row that did not grow adds nothing to a group, and most rows of a large table are such. */
static bool is_idle(const struct evaluation *run, uint32_t index)
{
    return run->parts == 1 && run->rule->measure != MEASURE_VALUE && !run->rule->is_below &&
           run->rule->limit > 0 && run->windows[0].growths[index] == 0;
}

static void judge_rows(struct evaluation *run, struct verdict *verdict)
{
    struct tuples keys = {.length = run->table->label_count};
    VECTOR(struct group) groups = {0};
    uint32_t key[COLUMN_LIMIT];
    for (uint32_t i = 0; i < run->table->row_count; i++) {
        if (is_idle(run, i) || !is_judged(run, i))
            continue;
        struct group alone = {.row = i};
        if (!is_summed(run)) {
            gather(run, i, &alone);
            consider(run, &alone, verdict);
            continue;
        }
        uint32_t number = tuples_intern(
            &keys, group_key(run->process, run->table, &run->table->rows.items[i], run->by, key));
        while (number >= groups.count)
            PUSH(groups) = alone;
        gather(run, i, &groups.items[number]);
    }
    for (size_t i = 0; i < groups.count; i++)
        consider(run, &groups.items[i], verdict);
    tuples_free(&keys);
    free(groups.items);
}

/* Gives an allocated list, by row, of 1 for those that a breach is made of. */
static uint8_t *members_of(const struct evaluation *run, const struct breach *breach)
{
    uint8_t *members = xcalloc(run->table->rows.count, 1);
    for (uint32_t i = 0; is_summed(run) && i < run->table->row_count; i++)
        members[i] = !is_idle(run, i) && is_judged(run, i) &&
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
            gather(run, i, &alone);
        weights[i] = amount_of(run, &alone);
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
    uint32_t line = stack_blamed(run->process, row_main_stack(table, row));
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

static void locate(struct evaluation *run, struct breach *breach)
{
    const struct table *table = run->table;
    uint8_t *members = members_of(run, breach);
    const struct slice *onset = find_onset(run, members, breach);
    uint32_t stack = rule_is_cause(run->rule) ? follow_cause(run, members) : 0;
    const struct stack *known = stack_get(run->process, stack);
    bool is_telling = !is_summed(run) || choose_row(run, members, breach);
    const struct row *row = &table->rows.items[breach->row], *blamed;
    free(members);
    breach->began = onset ? onset->end : table->time;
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
        (blamed = costs_blame(costs_of(run), run->rule, row)))
        breach->place = row_place(run->process, run->costs.window.table, blamed);
}

/* One line may slow several functions, as when it keeps its caller from being compiled. That is one
 * cause, which costs the time of them all. */
static void merge_by_place(struct verdict *verdict)
{
    size_t kept = 0;
    for (size_t i = 0; i < verdict->count; i++) {
        struct breach next = verdict->breaches[i], *same = verdict->breaches;
        while (same < verdict->breaches + kept &&
               !(next.place.line && same->place.file == next.place.file &&
                 same->place.line == next.place.line && same->function != next.function))
            same++;
        if (same < verdict->breaches + kept)
            same->share += next.share;
        else
            verdict->breaches[kept++] = next;
    }
    verdict->count = kept;
}

/* Spares the look at every row of a large table in which little happens. */
static bool cannot_reach_limit(const struct evaluation *run)
{
    const struct table *table = run->table;
    if (run->rule->measure != MEASURE_GROWTH || run->rule->is_below || table->has_levels)
        return false;
    double total = 0;
    history_trend(&table->history, &(struct trend){run->from, table->time, 1, 1, NULL, &total});
    return total < run->rule->limit;
}

/* Returns false if it is too early to judge, or there is nothing to. */
static bool open_window(struct evaluation *run)
{
    const struct rule *rule = run->rule;
    const struct table *table = run->table;
    uint64_t earliest = larger(table->first_time, run->process->started + rule->warm_up);
    bool needs_whole_window =
        rule->measure == MEASURE_RATE || (rule->measure == MEASURE_GROWTH && rule->is_below);
    if (table->time < earliest || (needs_whole_window && table->time - earliest < rule->window))
        return false;

    /* Only whole slices count, so that the quantity is one that was observed. */
    run->from =
        history_align(&table->history, larger(earliest, time_between(rule->window, table->time)));
    run->span = table->time - run->from;
    if ((run->span == 0 && rule->measure != MEASURE_VALUE) || cannot_reach_limit(run))
        return false;
    run->parts = rule->measure == MEASURE_RATE ? QUARTERS : 1;
    for (size_t part = 0; part < run->parts; part++) {
        uint64_t start = run->from + run->span / run->parts * part;
        uint64_t end = part + 1 == run->parts ? table->time : start + run->span / run->parts;
        run->windows[part] = evidence_window(run->evidence, table, start, end);
    }
    double total = run->windows[0].total;
    return rule->measure != MEASURE_SHARE ||
           (total > 0 && total >= rule->min_denominator &&
            (!table_has(table, TRAIT_SAMPLED) || total >= LEAST_CPU_TIME));
}

struct verdict rule_evaluate(struct evidence *evidence, struct rule *rule)
{
    const struct process *process = evidence->process;
    const struct table *table = process_table(process, rule->table);
    struct verdict verdict = {.table = table};
    if (!table || (table_has(table, TRAIT_SAMPLED) && !cpu_is_trusted(process)))
        return verdict;
    struct evaluation run = {process, table, rule, .evidence = evidence,
                             .label = rule->row ? texts_find(&process->texts, rule->row) : 0};
    verdict.by = run.by = rule->is_total ? 0 : labels_named(table, rule->by);
    if ((rule->row && !run.label) || !open_window(&run))
        return verdict;
    judge_rows(&run, &verdict);
    for (size_t i = 0; i < verdict.count; i++)
        locate(&run, &verdict.breaches[i]);
    merge_by_place(&verdict);
    costs_free(&run.costs);
    return verdict;
}
