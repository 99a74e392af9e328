#include "tui/model/rules/rule_engine.h"

#include <math.h>
#include <stdlib.h>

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
    double amount = group_amount(run, group);
    if (row->kind == KIND_RATIO)
        return quantity_real(group->value, unit);
    if (run->rule->measure == MEASURE_SHARE)
        return quantity_real(amount / run->windows[0].total, UNIT_PERCENT);
    if (run->rule->measure == MEASURE_RATE)
        return quantity_rate(amount / seconds_of(run->span), unit);
    return quantity_whole((wide)(amount + (amount < 0 ? -0.5 : 0.5)), unit);
}

static double share_of(struct evaluation *run, const struct group *group)
{
    if (!cpu_is_trusted(run->process))
        return NAN;
    if (run->rule->cost.text)
        return costs_share(evaluation_costs(run), &run->table->rows.items[group->row]);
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
        severity,   .share = share_of(run, group), .amount = group_amount(run, group)};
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

static void judge_rows(struct evaluation *run, struct verdict *verdict)
{
    struct tuples keys = {.length = run->table->label_count};
    VECTOR(struct group) groups = {0};
    uint32_t key[COLUMN_LIMIT];
    for (uint32_t i = 0; i < run->table->row_count; i++) {
        if (!evaluation_judges(run, i))
            continue;
        struct group alone = {.row = i};
        if (!evaluation_is_summed(run)) {
            group_add_row(run, i, &alone);
            consider(run, &alone, verdict);
            continue;
        }
        uint32_t number = tuples_intern(
            &keys, group_key(run->process, run->table, &run->table->rows.items[i], run->by, key));
        while (number >= groups.count)
            PUSH(groups) = alone;
        group_add_row(run, i, &groups.items[number]);
    }
    for (size_t i = 0; i < groups.count; i++)
        consider(run, &groups.items[i], verdict);
    tuples_free(&keys);
    free(groups.items);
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
        breach_locate(&run, &verdict.breaches[i]);
    merge_by_place(&verdict);
    costs_free(&run.costs);
    return verdict;
}
