#include "tui/reports/documents/html/timeline.h"

#include "tui/query/stacks/hot_spots.h"
#include "tui/query/time_split.h"
#include "tui/reports/documents/html/page.h"
#include "tui/reports/documents/sheet.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_COLUMNS_DRAWN = 400, HEIGHT = 100, MOST_MARKS = 9, MOST_TICKS = 6, LANES = 5 };

#define LEAST_LANE 0.01 /* of the time */
#define LOWEST_TOP 0.2  /* of a thread, so that a few stray samples look like no burst */

/* A column is as wide as the time between two samples, so that no spike is averaged away. */
struct chart {
    const struct document *document;
    const struct process *process;
    uint64_t from, to;
    VECTOR(uint64_t) edges; /* one more than there are columns */
};

static double percent_at(const struct chart *chart, uint64_t time)
{
    return 100 * (double)time_between(chart->from, smaller(time, chart->to)) /
           (double)(chart->to - chart->from);
}

static struct short_text clock_at(const struct chart *chart, uint64_t time)
{
    return format_clock(time_between(chart->process->started, time));
}

static int ascending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void find_edges(struct chart *chart)
{
    const struct table *tables[] = {chart->process->tables.items[TABLE_CPU],
                                    chart->process->profile[PROFILE_WAITS]};
    PUSH(chart->edges) = chart->from;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (size_t slice = 0; tables[i] && slice < tables[i]->history.slices.count; slice++) {
            PUSH(chart->edges) = larger(chart->from, tables[i]->history.slices.items[slice].start);
            PUSH(chart->edges) = larger(chart->from, tables[i]->history.slices.items[slice].end);
        }
    }
    uint64_t *edges = chart->edges.items,
             least = (chart->to - chart->from) / MOST_COLUMNS_DRAWN + 1;
    qsort(edges, chart->edges.count, sizeof *edges, ascending);
    size_t kept = 1;
    for (size_t i = 1; i < chart->edges.count; i++)
        if (edges[i] >= edges[kept - 1] + least && edges[i] + least <= chart->to)
            edges[kept++] = edges[i];
    chart->edges.count = kept;
    PUSH(chart->edges) = chart->to;
}

/* Gives an allocated [column][series] of the threads that were busy in each series' rows. */
static double *loads_of(const struct chart *chart, const struct table *table,
                        const uint8_t *series_of_row, size_t count)
{
    double *loads = xcalloc(chart->edges.count * count, sizeof *loads);
    for (size_t column = 0; column + 1 < chart->edges.count; column++) {
        struct trend trend = {
            chart->edges.items[column], chart->edges.items[column + 1], 1, count, series_of_row,
            &loads[column * count]};
        history_trend(&table->history, &trend);
        for (size_t i = 0; i < count; i++)
            trend.growths[i] /= (double)(trend.to - trend.from);
    }
    return loads;
}

static double sum_of(const double *loads, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += loads[i];
    return sum;
}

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
                state_titles[state]);
        html_wrap(out, "", format_share(split->times[state] / split->total).text, "</span>");
    }
    fputs("</p>\n", out);
}

/* Draws the sum of the first `count` of each column's `stride` loads, down to the axis. */
static void write_area(const struct chart *chart, const char *colour, const double *loads,
                       size_t stride, size_t count, double highest)
{
    FILE *out = chart->document->out;
    fprintf(out, "<path fill=\"var(--%s)\" d=\"M0 %d", colour, HEIGHT);
    for (size_t column = 0; column + 1 < chart->edges.count; column++)
        fprintf(out, "V%.1fH%.2f", HEIGHT * (1 - sum_of(&loads[column * stride], count) / highest),
                percent_at(chart, chart->edges.items[column + 1]));
    fprintf(out, "V%dz\"/>\n", HEIGHT);
}

static double highest_of(const struct chart *chart, const double *loads, size_t stride)
{
    double highest = 1e-9;
    for (size_t column = 0; column + 1 < chart->edges.count; column++)
        highest = fmax(highest, sum_of(&loads[column * stride], stride));
    return highest;
}

static void write_tips(const struct chart *chart, const double *loads)
{
    for (size_t column = 0; column + 1 < chart->edges.count; column++) {
        uint64_t from = chart->edges.items[column], to = chart->edges.items[column + 1];
        struct time_split split = {.total = sum_of(&loads[column * CPU_STATES], CPU_STATES)};
        memcpy(split.times, &loads[column * CPU_STATES], sizeof split.times);
        char *phrase = time_split_phrase(&split);
        fprintf(chart->document->out,
                "<rect x=\"%.2f\" width=\"%.2f\" height=\"%d\"><title>%s, for %s: %.0f%% of a "
                "CPU%s%s</title></rect>\n",
                percent_at(chart, from), percent_at(chart, to) - percent_at(chart, from), HEIGHT,
                clock_at(chart, from).text, format_duration(to - from).text, 100 * split.total,
                *phrase ? "; " : "", phrase);
        free(phrase);
    }
}

static void begin_drawing(FILE *out, const char *class, const char *label)
{
    fprintf(out,
            "<svg class=%s viewBox=\"0 0 100 %d\" preserveAspectRatio=none role=img "
            "aria-label=\"%s\">\n",
            class, HEIGHT, label);
}

static void write_states(const struct chart *chart)
{
    FILE *out = chart->document->out;
    const struct table *cpu = chart->process->tables.items[TABLE_CPU];
    uint8_t *series_of_row = xcalloc(cpu->rows.count, 1);
    for (size_t i = 0; i < cpu->rows.count; i++)
        series_of_row[i] = (uint8_t)(1 + row_state(chart->process, &cpu->rows.items[i]));
    double *loads = loads_of(chart, cpu, series_of_row, CPU_STATES),
           highest = highest_of(chart, loads, CPU_STATES);
    fprintf(out, "<div class=chart><small>%.0f%% of a CPU</small>", 100 * highest);
    begin_drawing(out, "states", "CPU time in each state, over time");
    for (size_t state = CPU_STATES; state-- > 0;)
        write_area(chart, cpu_state_names[state], loads, CPU_STATES, state + 1, highest);
    write_tips(chart, loads);
    fputs("</svg></div>\n", out);
    free(loads);
    free(series_of_row);
}

static void write_finding_marks(const struct chart *chart)
{
    FILE *out = chart->document->out;
    const struct findings *findings = &chart->process->findings;
    for (size_t rank = 0; rank < smaller(findings->episodes.count, MOST_MARKS); rank++) {
        const struct finding *finding = findings_ranked(findings, rank);
        double start = finding->is_older ? 0 : percent_at(chart, finding->began);
        fprintf(out, "<div class=marks><a href=#f%zu-%zu style=--x:%.1f;--w:%.1f",
                chart->document->page->timelines - 1, rank + 1, start,
                percent_at(chart, finding->ended ? finding->ended : chart->to) - start);
        html_wrap(out, " title=\"", finding->message, "\">");
        fprintf(out, "%zu</a></div>\n", rank + 1);
    }
}

/* A stall may be far shorter than a sample, so the longest of each stack is marked at its moment.
 */
static void write_stall_marks(const struct chart *chart)
{
    char room[PLACE_ROOM];
    FILE *out = chart->document->out;
    const struct process *process = chart->process;
    const struct table *stalls = process->profile[PROFILE_STALLS];
    if (!profile_has(process, PROFILE_STALLS))
        return;
    fputs("<div class=\"marks stalls\">", out);
    for (size_t i = 0; i < smaller(stalls->row_count, MOST_COLUMNS_DRAWN); i++) {
        const struct row *row = &stalls->rows.items[i];
        const struct cell *at = row_cell(process, stalls, row, STALLS_AT),
                          *longest = row_cell(process, stalls, row, STALLS_LONGEST);
        if (!at || !longest || row_amount(process, stalls, row) == 0 || at->value < chart->from)
            continue;
        uint32_t stack = stack_blamed(process, row_stack(row, STALLS_STACK));
        fputs("<a", out);
        html_link(chart->document, stack_place(process, stack), "stall");
        fprintf(out, " style=--x:%.2f;--w:%.2f title=\"%s: a stall of %s",
                percent_at(chart, at->value),
                percent_at(chart, at->value + longest->value) - percent_at(chart, at->value),
                clock_at(chart, at->value).text, format_duration(longest->value).text);
        html_wrap(out, stack ? " at " : "", stack ? stack_text(process, stack, room) : "",
                  "\">!</a>");
    }
    fputs("</div>\n", out);
}

static void write_ticks(const struct chart *chart)
{
    static const uint64_t steps[] = {1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600};
    uint64_t step = SECOND, started = smaller(chart->process->started, chart->from);
    for (size_t i = 1; (chart->to - chart->from) / step >= MOST_TICKS; i++)
        step = i < COUNT_OF(steps) ? steps[i] * SECOND : 2 * step;
    fputs("<div class=ticks>", chart->document->out);
    for (uint64_t time = started + (chart->from - started + step - 1) / step * step;
         time <= chart->to; time += step)
        fprintf(chart->document->out, "<span style=--x:%.2f>%s</span>", percent_at(chart, time),
                clock_at(chart, time).text);
    fputs("</div>\n", chart->document->out);
}

/* Each of the top hot spots has a lane, in which a burst shows even while the total stays level. */
static void write_lanes(const struct chart *chart)
{
    char room[PLACE_ROOM];
    FILE *out = chart->document->out;
    const struct process *process = chart->process;
    struct hot_spots spots = hot_spots_of(process, LANES, NULL);
    for (size_t rank = 0; rank < spots.ranked.count; rank++) {
        const struct hot_spot *spot = &spots.ranked.items[rank];
        bool is_waiting = spot->wait != COMPUTING;
        if (spot->share < LEAST_LANE || spot->wait == WAIT_CPU)
            continue;
        const struct table *table = choice_table(process, (struct time_choice){is_waiting, 0});
        uint8_t *series_of_row = xcalloc(table->rows.count, 1);
        for (size_t i = 0; i < table->row_count; i++)
            series_of_row[i] = spots.ranks[is_waiting][i] == rank + 1;
        double *loads = loads_of(chart, table, series_of_row, 1),
               highest = highest_of(chart, loads, 1);
        fputs("<div class=chart><small>", out);
        html_linked_text(chart->document, stack_text(process, spot->stack, room),
                         stack_place(process, spot->stack), "timeline");
        fprintf(out, " %s, up to %.0f%% of a thread</small>",
                is_waiting ? wait_phrases[spot->wait].title : "running", 100 * highest);
        begin_drawing(out, "lane", "The time of one line, over time");
        write_area(chart, is_waiting ? "unknown" : "own", loads, 1, 1, fmax(highest, LOWEST_TOP));
        fputs("</svg></div>\n", out);
        free(loads);
        free(series_of_row);
    }
    hot_spots_free(&spots);
}

void html_write_timeline(const struct document *document, const struct process *process)
{
    const struct table *cpu = process->tables.items[TABLE_CPU];
    struct time_split split = time_split_of(process);
    struct chart chart = {document, process, larger(cpu->first_time, table_since(process, cpu)),
                          .to = cpu->time};
    document->page->timelines++;
    if (split.total <= 0)
        return;
    write_split(document->out, &split);
    if (chart.to <= chart.from)
        return;
    find_edges(&chart);
    fputs("<figure>", document->out);
    write_finding_marks(&chart);
    write_stall_marks(&chart);
    write_states(&chart);
    write_ticks(&chart);
    write_lanes(&chart);
    fprintf(document->out, "<figcaption>Times are the process's uptime.%s</figcaption></figure>\n",
            process->findings.episodes.count ? " A numbered bar shows how long that finding lasted."
                                             : "");
    free(chart.edges.items);
}
