#include "tui/screen/bars/headline.h"

#include "tui/query/series.h"
#include "tui/query/time_split.h"

#include <math.h>
#include <stdlib.h>

enum { GAP = 2, SHORTEST_BAR = 12, LONGEST_BAR = 60 };

/* The parts of the bar differ in their fill, so that it can be read without colour. */
static const char *const fills[CPU_STATES][2] = {{"█", "#"}, {"▒", "="}, {"░", "-"}, {"▓", "+"},
                                                 {"▞", "o"}, {"▪", ":"}, {"·", "."}};

static const enum style state_styles[CPU_STATES] = {[CPU_COMPILED] = STYLE_GOOD,
                                                    [CPU_INTERPRETED] = STYLE_SLOW,
                                                    [CPU_RUNTIME] = STYLE_CHART,
                                                    [CPU_UNKNOWN] = STYLE_FAINT};

struct part {
    const char *name;
    double share;
    enum style style;
};

struct parts {
    struct part items[CPU_STATES + WAIT_KINDS];
    size_t count;
};

static struct short_text legend_of(const struct part *part)
{
    struct short_text legend;
    snprintf(legend.text, sizeof legend.text, " %s %.0f%%", part->name, 100 * part->share);
    return legend;
}

static int legend_width(const struct parts *parts)
{
    int width = 0;
    for (size_t i = 0; i < parts->count; i++)
        width += GAP + 1 + width_of(legend_of(&parts->items[i]).text);
    return width;
}

static void add_part(struct parts *parts, struct part part)
{
    if (part.share < 0.005)
        return;
    size_t at = parts->count++;
    for (; at > 0 && parts->items[at - 1].share < part.share; at--)
        parts->items[at] = parts->items[at - 1];
    parts->items[at] = part;
}

/* The parts from the largest, of which the smallest become "other" until the legend fits. */
static struct parts parts_of(const struct time_split *split, const struct activity *waiting,
                             int room)
{
    struct parts parts = {0};
    double whole = split->total + (waiting ? waiting->waiting : 0);
    for (size_t state = 0; state < CPU_STATES; state++)
        add_part(&parts, (struct part){state_titles[state], split->times[state] / whole,
                                       state_styles[state]});
    for (size_t kind = 0; waiting && kind < WAIT_IDLE; kind++)
        add_part(&parts, (struct part){wait_phrases[kind].title, waiting->waits[kind] / whole,
                                       STYLE_NOTICE});
    while (parts.count > COUNT_OF(fills) || (parts.count > 2 && legend_width(&parts) > room)) {
        struct part *last = &parts.items[--parts.count - 1];
        *last = (struct part){"other", last[0].share + last[1].share, STYLE_FAINT};
    }
    return parts;
}

static void draw_bar(struct pen *pen, const struct parts *parts, int width)
{
    int start = pen->x;
    double reached = 0;
    for (size_t i = 0; i < parts->count; i++) {
        reached += parts->items[i].share;
        int end = i + 1 == parts->count ? width : (int)(reached * width + 0.5);
        while (pen->x < start + end)
            pen_text(pen, parts->items[i].style, symbol(fills[i][0], fills[i][1]));
    }
}

bool headline_draw_split(const struct process *process, const struct activity *activity,
                         struct controls *controls, struct area *area)
{
    struct time_split split = time_split_of(process);
    /* Even an idle process waits for a CPU now and then, and for longer than it computes. */
    bool is_starved = activity->queued > fmax(activity->cpu, activity->elapsed / 4);
    bool is_waiting = is_starved || (activity_is_blocked(activity) && !activity_is_idle(activity));
    /* Without samples, nothing but the kernel's part is known. */
    bool is_sampled = split.total > split.times[CPU_KERNEL] + split.times[CPU_UNKNOWN];
    if ((!is_sampled && !is_waiting) || area->height == 0)
        return false;
    struct pen pen = area_pen(area);
    if (process->remarks.distortion)
        pen_text(&pen, STYLE_NOTICE, "distorted: ");
    struct parts parts =
        parts_of(&split, is_waiting ? activity : NULL, pen.end - pen.x - SHORTEST_BAR);
    int width = pen.end - pen.x - legend_width(&parts);
    if (width >= SHORTEST_BAR / 2)
        draw_bar(&pen, &parts, width < LONGEST_BAR ? width : LONGEST_BAR);
    for (size_t i = 0; i < parts.count; i++) {
        pen_skip_to(&pen, pen.x + (pen.x > area->x ? GAP : 0), STYLE_PLAIN);
        pen_text(&pen, parts.items[i].style, symbol(fills[i][0], fills[i][1]));
        pen_text(&pen, i == 0 ? STYLE_STRONG : STYLE_PLAIN, legend_of(&parts.items[i]).text);
    }
    controls_add_key(controls, &pen, area->x, is_waiting ? 't' : 'c');
    return true;
}

struct total {
    const char *name;
    char quantities[160];
    const struct table *table; /* to draw a sparkline of, or NULL */
};

static bool table_total(struct total *total, const struct process *process,
                        const struct table *table)
{
    struct sum sum = table_sum(process, table, 0);
    enum unit unit = table_unit(process, table, 0);
    struct quantity rate = quantity_rate(sum.rate, unit);
    *total = (struct total){.name = table->description->title, .table = table};
    snprintf(total->quantities, sizeof total->quantities, " %s%s %s%s",
             table->is_lower_bound ? symbol("≥", ">=") : "",
             format_quantity(quantity_whole(sum.value, unit), false).text, sum.rate > 0 ? "+" : "",
             rate.form == QUANTITY_ABSENT ? "" : format_quantity(rate, false).text);
    return sum.is_known;
}

static bool compile_time(struct total *total, const struct process *process)
{
    const struct row *row = process_row(process, TABLE_TIMERS, "compile");
    double rate =
        row ? row->growth / table_window(process, process->tables.items[TABLE_TIMERS]) : 0;
    *total = (struct total){.name = "compile"};
    snprintf(total->quantities, sizeof total->quantities, " %s",
             format_quantity(quantity_rate(rate, UNIT_NANOSECONDS), false).text);
    return row != NULL;
}

static void draw_sparkline(struct pen *pen, const struct table *table, size_t steps)
{
    double *values = series_of_table(table, period_for_sparkline(table, steps));
    pen_skip_to(pen, pen->x + 1, STYLE_PLAIN);
    pen_sparkline(pen, values, steps, 0);
    free(values);
}

bool headline_draw_totals(const struct process *process, struct area *area)
{
    enum { MOST_CHARTS = 2, SHORTEST = 3, LONGEST = 30 };
    struct total totals[MOST_CHARTS + 1];
    int charts = 0;
    for (size_t i = 0; i < process->tables.count && charts < MOST_CHARTS; i++)
        if (table_has(process->tables.items[i], TRAIT_CHARTED))
            charts += table_total(&totals[charts], process, process->tables.items[i]);
    int count = charts + compile_time(&totals[charts], process);
    if (count == 0)
        return false;

    struct pen pen = area_pen(area);
    int spare = pen.end - pen.x + GAP - charts;
    for (const struct total *total = totals; total < totals + count; total++)
        spare -= width_of(total->name) + width_of(total->quantities) + GAP;
    int steps = charts && spare / charts < LONGEST ? spare / charts : LONGEST;
    for (const struct total *total = totals; total < totals + count; total++) {
        if (width_of(total->name) + width_of(total->quantities) > pen.end - pen.x)
            break;
        pen_text(&pen, STYLE_FAINT, total->name);
        pen_text(&pen, STYLE_STRONG, total->quantities);
        if (total->table && steps >= SHORTEST)
            draw_sparkline(&pen, total->table, (size_t)steps);
        pen_skip_to(&pen, pen.x + GAP, STYLE_PLAIN);
    }
    return true;
}
