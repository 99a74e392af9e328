#include "tui/model/rule_engine.h"

#include <math.h>
#include <stdlib.h>

enum { QUARTERS = 4 };

struct trial {
    const struct process *process;
    const struct table *table;
    const struct rule *rule;
    uint64_t span;
    size_t parts;    /* of the window: its quarters for a rate, else 1 */
    double *growths; /* [part][row] */
};

/* What is known about one row, or about the sum of several. */
struct evidence {
    double growths[QUARTERS];
    double value;
};

static bool has_label(const struct row *row, uint32_t label)
{
    for (size_t i = 0; i < row->label_count; i++)
        if (row->labels[i] == label)
            return true;
    return false;
}

static double ratio_over_window(const struct trial *trial, const struct row *ratio)
{
    uint32_t operands[2];
    double values[2];
    if (trial->rule->measure != MEASURE_VALUE || !ratio_operands(trial->process, ratio, operands))
        return NAN;
    for (size_t i = 0; i < 2; i++) {
        const struct row *row = &trial->table->rows.items[operands[i]];
        values[i] = row->kind == KIND_COUNTER
                        ? trial->growths[operands[i]]
                        : (double)cell_shown(&trial->process->cells.items[row->cell]);
    }
    return values[1] > 0 && values[1] >= trial->rule->min_denominator ? values[0] / values[1] : NAN;
}

static void gather(const struct trial *trial, size_t index, struct evidence *evidence)
{
    const struct row *row = &trial->table->rows.items[index];
    for (size_t part = 0; part < trial->parts; part++)
        evidence->growths[part] += trial->growths[part * trial->table->row_count + index];
    if (row->kind == KIND_RATIO)
        evidence->growths[0] = evidence->value = ratio_over_window(trial, row);
    else if (trial->rule->measure == MEASURE_VALUE)
        evidence->value += (double)cell_lifetime(&trial->process->cells.items[row->cell]);
}

static double growth_in(const struct trial *trial, const struct evidence *evidence)
{
    double growth = 0;
    for (size_t part = 0; part < trial->parts; part++)
        growth += evidence->growths[part];
    return growth;
}

/* The measure that is held against the limit, signed so that higher is worse. */
static double severity_of(const struct trial *trial, const struct evidence *evidence)
{
    const struct rule *rule = trial->rule;
    double sign = rule->is_below ? -1 : 1;
    if (rule->measure == MEASURE_VALUE)
        return sign * evidence->value;
    /* With samples further apart than the window, only its share of the growth is sure. */
    if (rule->measure == MEASURE_GROWTH)
        return sign * evidence->growths[0] *
               (trial->span > rule->window ? (double)rule->window / (double)trial->span : 1);
    double mildest = sign * evidence->growths[0];
    for (size_t part = 1; part < QUARTERS; part++)
        if (sign * evidence->growths[part] < mildest)
            mildest = sign * evidence->growths[part];
    return mildest * QUARTERS / seconds_of(trial->span);
}

static struct quantity quantity_for(const struct trial *trial, const struct row *row,
                                    const struct evidence *evidence)
{
    enum unit unit = row_unit(trial->process, trial->table, row);
    if (row->kind == KIND_RATIO)
        return quantity_real(evidence->value, unit);
    double amount =
        trial->rule->measure == MEASURE_VALUE ? evidence->value : growth_in(trial, evidence);
    if (trial->rule->measure == MEASURE_RATE)
        return quantity_rate(amount / seconds_of(trial->span), unit);
    return quantity_whole((wide)(amount + (amount < 0 ? -0.5 : 0.5)), unit);
}

static void weigh(const struct trial *trial, uint32_t index, const struct row *example,
                  const struct evidence *evidence, struct verdict *verdict)
{
    double severity = severity_of(trial, evidence), limit = trial->rule->limit;
    if (!(trial->rule->is_below ? severity > -limit : severity >= limit))
        return;
    size_t place = verdict->count, room = COUNT_OF(verdict->breaches);
    for (; place > 0 && verdict->breaches[place - 1].severity < severity; place--)
        if (place < room)
            verdict->breaches[place] = verdict->breaches[place - 1];
    if (place < room)
        verdict->breaches[place] =
            (struct breach){index, quantity_for(trial, example, evidence), trial->span, severity};
    verdict->count = smaller(verdict->count + 1, room);
}

static struct verdict hear_rows(const struct trial *trial, uint32_t label)
{
    struct verdict verdict = {0};
    struct evidence total = {0};
    const struct row *summed = NULL;
    for (uint32_t i = 0; i < trial->table->row_count; i++) {
        const struct row *row = &trial->table->rows.items[i];
        if (label ? !has_label(row, label) : row->is_overflow && !trial->rule->is_total)
            continue;
        if (!row_exists(trial->process, trial->table, row))
            continue;
        if (!trial->rule->is_total) {
            struct evidence evidence = {0};
            gather(trial, i, &evidence);
            weigh(trial, i, row, &evidence, &verdict);
        } else if (row->kind != KIND_RATIO && (label || !row->within)) {
            gather(trial, i, &total);
            summed = row;
        }
    }
    if (summed)
        weigh(trial, NONE, summed, &total, &verdict);
    return verdict;
}

/* Spares the look at every row of a large table in which little happens. */
static bool cannot_reach_limit(const struct table *table, const struct rule *rule, uint64_t from)
{
    if (rule->measure != MEASURE_GROWTH || rule->is_below || table->index != TABLE_EXITS)
        return false;
    double total = 0;
    history_trend(&table->history, &(struct trend){from, table->time, 1, 1, NULL, &total});
    return total < rule->limit;
}

struct verdict rule_evaluate(const struct process *process, const struct table *table,
                             const struct rule *rule)
{
    struct verdict none = {0};
    uint32_t label = rule->row ? texts_find(&process->texts, rule->row) : 0;
    uint64_t earliest = larger(table->first_time, process->started + rule->warm_up);
    bool needs_whole_window =
        rule->measure == MEASURE_RATE || (rule->measure == MEASURE_GROWTH && rule->is_below);
    if ((rule->row && !label) || table->time < earliest ||
        (needs_whole_window && table->time - earliest < rule->window))
        return none;

    /* Only whole slices count, so that the quantity is one that was observed. */
    uint64_t from =
        history_align(&table->history, larger(earliest, time_between(rule->window, table->time)));
    struct trial trial = {
        process, table, rule, table->time - from, rule->measure == MEASURE_RATE ? QUARTERS : 1,
        NULL};
    if ((trial.span == 0 && rule->measure != MEASURE_VALUE) ||
        cannot_reach_limit(table, rule, from))
        return none;
    trial.growths = xcalloc(trial.parts * table->row_count, sizeof *trial.growths);
    for (size_t part = 0; part < trial.parts; part++) {
        uint64_t start = from + trial.span / trial.parts * part;
        uint64_t end = part + 1 == trial.parts ? table->time : start + trial.span / trial.parts;
        history_sum(&table->history, start, end, &trial.growths[part * table->row_count]);
    }
    struct verdict verdict = hear_rows(&trial, label);
    free(trial.growths);
    return verdict;
}
