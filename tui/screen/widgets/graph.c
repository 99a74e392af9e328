#include "tui/screen/widgets/graph.h"

#include "tui/query/fields.h"
#include "tui/query/series.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LABEL_WIDTH = 12, TALLEST = 24 };

/* The key w goes through these. */
static const uint64_t windows[] = {600 * SECOND, 3600 * SECOND, UINT64_MAX, 60 * SECOND};

struct graph {
    const struct result *result;
    struct period period;
    const double *values;
    double lowest, highest;
    bool is_level;
    enum unit unit;
};

static struct short_text format_value(const struct graph *graph, double value)
{
    return format_quantity(graph->is_level ? quantity_real(value, graph->unit)
                                           : quantity_rate(value, graph->unit),
                           false);
}

static void draw_plot(const struct graph *graph, struct area *area, int height)
{
    double range = graph->highest - graph->lowest;
    for (int level = height; level-- > 0;) {
        struct pen pen = area_pen(area);
        /* A label is the value at the top edge of its line. */
        bool is_labelled = range > 0 && (height - 1 - level) % 4 == 0;
        struct short_text label = format_value(graph, graph->lowest + range * (level + 1) / height);
        pen_format(&pen, STYLE_FAINT, "%*s%s", LABEL_WIDTH,
                   is_labelled && width_of(label.text) <= LABEL_WIDTH ? label.text : "",
                   is_labelled ? symbol("┤", "+") : symbol("│", "|"));
        for (size_t step = 0; step < graph->period.steps; step++) {
            double share = range > 0 ? (graph->values[step] - graph->lowest) / range : 0;
            int eighths = share > 0 ? (int)(share * height * 8 + 0.5) : 0;
            pen_block(&pen, eighths + (share > 0 && eighths == 0) - 8 * level);
        }
    }
}

static void mark(const struct graph *graph, struct pen axis, uint64_t time, enum style style,
                 const char *sign)
{
    uint64_t end = graph->result->table->time, age = time_between(time, end);
    if (time == 0 || age > graph->period.length)
        return;
    axis.x += (int)smaller((size_t)((double)(graph->period.length - age) /
                                    (double)graph->period.length * (double)graph->period.steps),
                           graph->period.steps - 1);
    pen_text(&axis, style, sign);
}

static void draw_axis(const struct graph *graph, struct area *area)
{
    enum { TICK_DISTANCE = 16 };
    const struct process *process = graph->result->process;
    size_t steps = graph->period.steps;
    struct pen axis = area_pen(area), times = area_pen(area);
    pen_format(&axis, STYLE_FAINT, "%*s%s", LABEL_WIDTH, format_value(graph, graph->lowest).text,
               symbol("└", "+"));
    struct pen line = axis;
    struct short_text previous = {""};
    for (size_t step = 0; step < steps; step++) {
        bool is_tick = (steps - 1 - step) % TICK_DISTANCE == 0;
        pen_text(&line, STYLE_FAINT, is_tick ? symbol("┬", "+") : symbol("─", "-"));
        uint64_t age =
            (uint64_t)((double)graph->period.length * (double)(steps - 1 - step) / (double)steps);
        struct short_text clock =
            format_clock(time_between(process->started + age, graph->result->table->time));
        if (is_tick && strcmp(clock.text, previous.text) != 0) {
            pen_skip_to(&times, line.x - width_of(clock.text), STYLE_PLAIN);
            pen_whole(&times, STYLE_FAINT, clock.text);
            previous = clock;
        }
    }
    for (size_t i = 0; i < process->findings.episodes.count; i++)
        mark(graph, axis, process->findings.episodes.items[i].began, STYLE_ALARM, "!");
    for (size_t i = 0; i < process->resets.count; i++)
        mark(graph, axis, process->resets.items[i], STYLE_NOTICE, "R");
}

static void draw_caption(const struct graph *graph, struct pen pen)
{
    pen_format(&pen, STYLE_STRONG, "%s over the last %s", graph->is_level ? "Value" : "Rate",
               format_duration(graph->period.length).text);
    pen_format(&pen, STYLE_PLAIN, ", at most %s", format_value(graph, graph->highest).text);
    if (pen.end - pen.x < width_of("   R reset  ! finding"))
        return;
    pen_text(&pen, STYLE_NOTICE, "   R");
    pen_text(&pen, STYLE_FAINT, " reset");
    pen_text(&pen, STYLE_ALARM, "  !");
    pen_text(&pen, STYLE_FAINT, " finding");
}

void graph_draw(const struct result *result, const struct line *line, size_t window,
                struct area area)
{
    const struct table *table = result->table;
    if (area.height < GRAPH_LEAST_HEIGHT - 2 || area.width < 2 * LABEL_WIDTH)
        return;
    if (table->time == table->first_time) {
        area_paragraph(&area, STYLE_FAINT, "The history begins with the next sample.", 1);
        return;
    }
    struct graph graph = {.result = result,
                          .is_level = line_is_level(result, line),
                          .unit = line_quantity(result, line, FIELD_VALUE).unit};
    graph.period.length =
        smaller(table->time - table->first_time, windows[window % COUNT_OF(windows)]);
    graph.period.steps = (size_t)(area.width - LABEL_WIDTH - 1);
    double *values = series_of_lines(result, &line, 1, graph.period);
    graph.values = values;
    for (size_t i = 0; i < graph.period.steps; i++) {
        graph.lowest = values[i] < graph.lowest ? values[i] : graph.lowest;
        graph.highest = values[i] > graph.highest ? values[i] : graph.highest;
    }
    draw_caption(&graph, area_pen(&area));
    draw_plot(&graph, &area, area.height - 2 < TALLEST ? area.height - 2 : TALLEST);
    draw_axis(&graph, &area);
    free(values);
}
