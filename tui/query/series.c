#include "tui/query/series.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MINUTE (60 * SECOND)

struct period period_for_sparkline(const struct table *table, size_t steps)
{
    uint64_t length = larger(table->time - table->first_time, 8 * table->span);
    return (struct period){table->span ? smaller(length, MINUTE) : MINUTE, steps};
}

bool line_is_level(const struct result *result, const struct line *line)
{
    const struct row *row = line_row(result, line);
    enum kind kind = row ? row->kind : result->table->shape.values[0].kind;
    return kind != KIND_COUNTER && kind != KIND_RANKING &&
           !table_has(result->table, TRAIT_PLOTS_GROWTH);
}

static struct trend trend_over(const struct table *table, struct period period, size_t count,
                               const uint8_t *series_of_row)
{
    struct trend trend = {time_between(period.length, table->time),
                          table->time,
                          period.steps,
                          count,
                          series_of_row,
                          xcalloc(count * period.steps, sizeof(double))};
    history_trend(&table->history, &trend);
    return trend;
}

/* Turns one series' growths into rates, or into the values that led up to `level`. */
static void finish(const struct table *table, const struct trend *trend, double *values,
                   bool is_level, double level)
{
    uint64_t step = (trend->to - trend->from) / trend->steps;
    for (size_t i = trend->steps; i-- > 0;) {
        uint64_t start = trend->from + i * step,
                 watched = time_between(larger(start, table->first_time), start + step);
        double growth = values[i];
        values[i] = !watched ? NAN : is_level ? level : growth / seconds_of(watched);
        level -= growth;
    }
}

double *series_of_rows(const struct table *table, const uint8_t *series_of_row, size_t count,
                       struct period period)
{
    struct trend trend = trend_over(table, period, count, series_of_row);
    for (size_t i = 0; i < count; i++)
        finish(table, &trend, &trend.growths[i * period.steps], false, 0);
    return trend.growths;
}

double *series_of_table(const struct table *table, struct period period)
{
    return series_of_rows(table, NULL, 1, period);
}

double series_peak(const double *values, size_t count)
{
    double peak = 0;
    for (size_t i = 0; i < count; i++)
        peak = values[i] > peak ? values[i] : peak;
    return peak;
}

static void plot_row(const struct result *result, uint32_t index, struct period period,
                     uint8_t *series_of_row, double *values)
{
    const struct row *row = &result->table->rows.items[index];
    series_of_row[index] = 1;
    struct trend trend = trend_over(result->table, period, 1, series_of_row);
    series_of_row[index] = 0;
    finish(result->table, &trend, trend.growths, row->kind != KIND_COUNTER,
           (double)cell_shown(&result->process->cells.items[row->cell]));
    memcpy(values, trend.growths, period.steps * sizeof *values);
    free(trend.growths);
}

static void plot_ratio(const struct result *result, const struct row *ratio, struct period period,
                       uint8_t *series_of_row, double *values)
{
    uint32_t operands[2];
    double *divisors = xcalloc(period.steps, sizeof *divisors);
    if (ratio_operands(result->process, ratio, operands)) {
        plot_row(result, operands[0], period, series_of_row, values);
        plot_row(result, operands[1], period, series_of_row, divisors);
    }
    for (size_t i = 0; i < period.steps; i++)
        values[i] = divisors[i] != 0 ? values[i] / divisors[i] : NAN;
    free(divisors);
}

static void plot_total(const struct result *result, struct period period, uint8_t *series_of_row,
                       double *values)
{
    const struct table *table = result->table;
    bool is_whole_table = !result->query.filter && !result->query.scope && !table->has_nested_rows;
    for (size_t i = 0; !is_whole_table && i < table->row_count; i++)
        series_of_row[i] = result->line_of_row.items[i] != NONE && !table->rows.items[i].within;
    struct trend trend = trend_over(table, period, 1, is_whole_table ? NULL : series_of_row);
    memset(series_of_row, 0, table->row_count);
    finish(table, &trend, trend.growths, line_is_level(result, &result->total),
           (double)result->total.value);
    memcpy(values, trend.growths, period.steps * sizeof *values);
    free(trend.growths);
}

static void mark_rows(const struct result *result, const struct line *const *lines, size_t count,
                      uint8_t *series_of_row)
{
    bool is_grouped = result->query.group != 0;
    uint8_t *series_of_line = is_grouped ? xcalloc(result->lines.count, 1) : series_of_row;
    for (size_t i = 0; i < count; i++)
        if (lines[i] != &result->total)
            series_of_line[is_grouped ? (size_t)(lines[i] - result->lines.items) : lines[i]->row] =
                (uint8_t)(i + 1);
    if (!is_grouped)
        return;
    for (size_t row = 0; row < result->table->row_count; row++)
        if (result->line_of_row.items[row] != NONE)
            series_of_row[row] = series_of_line[result->line_of_row.items[row]];
    free(series_of_line);
}

double *series_of_lines(const struct result *result, const struct line *const *lines, size_t count,
                        struct period period)
{
    uint8_t *series_of_row = xcalloc(result->table->row_count, 1);
    mark_rows(result, lines, count, series_of_row);
    struct trend trend = trend_over(result->table, period, count, series_of_row);
    memset(series_of_row, 0, result->table->row_count);
    for (size_t i = 0; i < count; i++) {
        const struct row *row = line_row(result, lines[i]);
        double *values = &trend.growths[i * period.steps];
        if (lines[i] == &result->total)
            plot_total(result, period, series_of_row, values);
        else if (row && row->kind == KIND_RATIO)
            plot_ratio(result, row, period, series_of_row, values);
        else
            finish(result->table, &trend, values, line_is_level(result, lines[i]),
                   (double)lines[i]->value);
    }
    free(series_of_row);
    return trend.growths;
}
