#include "tui/screen/widgets/sparklines.h"

#include "tui/query/fields.h"
#include "tui/query/order.h"

#include <stdlib.h>

/* A number of binary digits, which serves as a logarithm. */
static double magnitude(double value)
{
    return value < 1 ? 1 : value < 0x1p63 ? 65 - __builtin_clzll((uint64_t)value) : 65;
}

/* The parts of one whole share a scale. Other rows can lie orders of magnitude apart, so each keeps
 * its shape and its height follows its magnitude. A percentage is drawn against 100%. */
static void choose_ceilings(struct sparklines *sparklines, const struct line *const *lines)
{
    const struct result *result = sparklines->result;
    size_t steps = sparklines->period.steps;
    double highest = series_peak(sparklines->values, sparklines->count * steps);
    for (size_t i = 0; i < sparklines->count; i++) {
        double peak = series_peak(&sparklines->values[i * steps], steps),
               *ceiling = &sparklines->ceilings[i];
        if (table_has(result->table, TRAIT_ADDS_UP))
            *ceiling = highest;
        else if (line_quantity(result, lines[i], FIELD_VALUE).unit == UNIT_PERCENT)
            *ceiling = 1;
        else
            *ceiling = (peak < 1 ? 1 : peak) * magnitude(highest) / magnitude(peak);
    }
}

void sparklines_gather(struct sparklines *sparklines, const struct result *result, size_t first,
                       size_t end, size_t steps)
{
    const struct line *lines[MOST_SERIES];
    size_t count = smaller(end - first, MOST_SERIES - 1);
    *sparklines = (struct sparklines){.result = result,
                                      .period = period_for_sparkline(result->table, steps),
                                      .first = first,
                                      .count = count};
    for (size_t i = 0; i < count; i++)
        lines[i] = result_line(result, first + i);
    lines[count] = &result->total;
    sparklines->values = series_of_lines(result, lines, count + 1, sparklines->period);
    choose_ceilings(sparklines, lines);
}

void sparklines_draw(const struct sparklines *sparklines, struct pen *pen, size_t position)
{
    bool is_total = position == sparklines->result->lines.count;
    size_t index = is_total ? sparklines->count : position - sparklines->first,
           steps = sparklines->period.steps;
    if (is_total || index < sparklines->count)
        pen_sparkline(pen, &sparklines->values[index * steps], steps, sparklines->ceilings[index]);
}

void sparklines_free(struct sparklines *sparklines)
{
    free(sparklines->values);
}
