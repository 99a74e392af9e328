#include "tui/model/rules/evaluation.h"

#include <math.h>

/* A row that did not grow adds nothing to a group, and most rows of a large table are such. */
static bool is_idle(const struct evaluation *run, uint32_t index)
{
    return run->parts == 1 && run->rule->measure != MEASURE_VALUE && !run->rule->is_below &&
           run->rule->limit > 0 && run->windows[0].growths[index] == 0;
}

static bool has_label(const struct row *row, uint32_t label)
{
    for (size_t i = 0; i < row->label_count; i++)
        if (row->labels[i] == label)
            return true;
    return false;
}

bool evaluation_is_summed(const struct evaluation *run)
{
    return run->rule->is_total || run->by;
}

bool evaluation_judges(const struct evaluation *run, uint32_t index)
{
    const struct row *row = &run->table->rows.items[index];
    if (is_idle(run, index))
        return false;
    if (run->label ? !has_label(row, run->label) : row->is_overflow && !run->rule->is_total)
        return false;
    if (evaluation_is_summed(run) && (row->kind == KIND_RATIO || (!run->label && row->within)))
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

void group_add_row(const struct evaluation *run, size_t index, struct group *group)
{
    const struct row *row = &run->table->rows.items[index];
    for (size_t part = 0; part < run->parts; part++)
        group->growths[part] += run->windows[part].growths[index];
    if (row->kind == KIND_RATIO)
        group->growths[0] = group->value = ratio_over_window(run, row);
    else if (run->rule->measure == MEASURE_VALUE)
        group->value += (double)cell_lifetime(&run->process->cells.items[row->cell]);
}

double group_amount(const struct evaluation *run, const struct group *group)
{
    double growth = 0;
    for (size_t part = 0; part < run->parts; part++)
        growth += group->growths[part];
    return run->rule->measure == MEASURE_VALUE ? group->value : growth;
}

const struct costs *evaluation_costs(struct evaluation *run)
{
    if (!run->costs.process)
        costs_gather(&run->costs, run->evidence, run->rule, run->table, run->by);
    return &run->costs;
}
