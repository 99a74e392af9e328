#include "tui/reports/documents/html_timeline.h"

#include "tui/query/time_split.h"
#include "tui/reports/documents/html_parts.h"

#include <stdlib.h>

enum { MOST_STEPS = 120, HEIGHT = 100, MOST_MARKS = 9 };

static void write_split(FILE *out, const struct time_split *split)
{
    fputs("<div class=split>", out);
    for (size_t state = 0; state < CPU_STATES; state++)
        fprintf(out, "<span style=\"width:%.2f%%;background:var(--%s)\"></span>",
                100 * split->times[state] / split->total, cpu_state_names[state]);
    fputs("</div><p class=legend>", out);
    for (size_t state = 0; state < CPU_STATES; state++) {
        if (split->times[state] <= 0)
            continue;
        fprintf(out, "<span><i style=\"background:var(--%s)\"></i>%s ", cpu_state_names[state],
                cpu_state_names[state]);
        html_wrap(
            out, "",
            format_quantity(quantity_real(split->times[state] / split->total, UNIT_PERCENT), false)
                .text,
            "</span>");
    }
    fputs("</p>\n", out);
}

/* Turns each state's series into the top of its layer, and returns the highest of all. */
static double stack_up(double *series, size_t steps)
{
    double highest = 0;
    for (size_t i = steps; i < CPU_STATES * steps; i++) {
        series[i] += series[i - steps];
        highest = series[i] > highest ? series[i] : highest;
    }
    return highest;
}

/* Each layer is drawn down to the axis, so the tallest goes first. */
static void write_layers(FILE *out, const double *tops, size_t steps, double highest)
{
    for (size_t state = CPU_STATES; state-- > 0;) {
        fprintf(out, "<path fill=\"var(--%s)\" d=\"M0 %d", cpu_state_names[state], HEIGHT);
        for (size_t step = 0; step < steps; step++)
            fprintf(out, "V%.1fh1", HEIGHT * (1 - tops[state * steps + step] / highest));
        fprintf(out, "V%dz\"/>\n", HEIGHT);
    }
}

/* Where on the chart a finding began, from 0 to 1. */
static double position_of(const struct table *cpu, const struct finding *finding)
{
    uint64_t time = finding->is_older ? cpu->first_time : smaller(finding->began, cpu->time);
    return (double)time_between(cpu->first_time, time) / (double)(cpu->time - cpu->first_time);
}

static void write_chart(FILE *out, const struct process *process)
{
    const struct table *cpu = process->tables.items[TABLE_CPU];
    const struct finding *findings = process->findings.episodes.items;
    size_t steps =
        smaller(larger((cpu->time - cpu->first_time) / (100 * MILLISECOND), 1), MOST_STEPS);
    size_t marks = smaller(process->findings.episodes.count, MOST_MARKS);
    double *tops = time_split_series(process, steps), highest = stack_up(tops, steps);
    fputs(marks ? "<figure><div class=marks>" : "<figure><div>", out);
    for (size_t i = marks; i-- > 0;) {
        fprintf(out, "<b style=\"left:%.1f%%\"", 99 * position_of(cpu, &findings[i]));
        html_wrap(out, " title=\"", findings[i].message, "\">");
        fprintf(out, "%zu</b>", i + 1);
    }
    fprintf(out,
            "</div><svg viewBox=\"0 0 %zu %d\" preserveAspectRatio=none role=img aria-label=\"CPU "
            "time in each state, over time\">\n",
            steps, HEIGHT);
    if (highest > 0)
        write_layers(out, tops, steps, highest);
    for (size_t i = 0; i < marks; i++) {
        double x = 0.99 * position_of(cpu, &findings[i]) * (double)steps;
        fprintf(out, "<line x1=\"%.2f\" x2=\"%.2f\" y2=\"%d\"/>", x, x, HEIGHT);
    }
    fprintf(out,
            "</svg><figcaption><div class=axis><span>%s</span><span>%s</span></div>The top is "
            "%.0f%% of a CPU.%s</figcaption></figure>\n",
            format_clock(time_between(process->started, cpu->first_time)).text,
            format_clock(time_between(process->started, cpu->time)).text, 100 * highest,
            marks ? " A number marks when that finding below was raised." : "");
    free(tops);
}

void html_write_timeline(FILE *out, const struct process *process)
{
    const struct table *cpu = process->tables.items[TABLE_CPU];
    struct time_split split = time_split_of(process);
    if (split.total <= 0)
        return;
    write_split(out, &split);
    if (cpu->time > cpu->first_time)
        write_chart(out, process);
}
